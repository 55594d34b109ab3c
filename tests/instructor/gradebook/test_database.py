"""marks.db and the graded directory that contains it."""

import sqlite3

import pytest

from cs231n._support.errors import CourseError
from tests.helpers.graded_class import JANE, store_event


def test_grading_stores_the_file_name_of_each_upload(graded_class):
    students = graded_class.load_gradebook().students
    assert {student.upload_file_name for student in students} == {"submission.zip"}


def test_a_full_disk_is_not_reported_as_a_damaged_database(graded_class, monkeypatch):
    def connect_without_space(*arguments, connect=sqlite3.connect, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 1")  # Prevents the file from growing.
        return connection

    gradebook = graded_class.load_gradebook()
    monkeypatch.setattr(sqlite3, "connect", connect_without_space)
    with pytest.raises(CourseError, match="Free some disk space") as raised:
        store_event(gradebook, JANE, "q1a", comment="long " * 2000)
    assert "move it away" not in str(raised.value)


@pytest.mark.parametrize("name", ["report.html", "grades.csv", "marks.csv", "feedback"])
def test_an_output_directory_with_unrelated_files_is_rejected(graded_class, name):
    (directory := graded_class.root / "other").mkdir()
    (directory / name).write_text("Mine")
    assert graded_class.try_grading(directory) == 2
    assert [path.read_text() for path in directory.iterdir()] == ["Mine"]
