"""`cs231n add`: partners, and students who have no upload."""

import pytest

from tests.helpers.graded_class import JANE, JANE_UPLOAD, LATE_STUDENT, LEE, PUNCTUAL_STUDENT, ZOE
from tests.helpers.submissions import read_csv_rows


@pytest.fixture
def partnered_class(graded_class):
    assert graded_class.run_command("add", "Al Roe", "--id", "77", "--partner", JANE) == 0
    graded_class.mark_questions()
    return graded_class


def test_a_partner_shares_the_current_grade_even_after_a_rename(partnered_class):
    partnered_class.rename_upload(JANE_UPLOAD, JANE_UPLOAD.replace("doe", "roe"))
    partnered_class.grade_submissions()
    grades = partnered_class.append_marks(["roejane_31", "votes", "0"])
    ignored = {"student": "", "late": ""}
    assert grades["Al Roe_77"] | ignored == grades["roejane_31"] | ignored


def test_a_partner_is_flagged_when_they_upload(partnered_class, toy_submission):
    grades = partnered_class.grade_submissions({"roeal_77_600_submission": toy_submission})
    assert "have uploaded" in grades["roeal_77"]["notes"]


def test_a_student_with_no_upload_stays_listed_after_grading(graded_class):
    assert [graded_class.run_command("add", "Bo Li") for _ in range(2)] == [0, 0]
    assert graded_class.grade_submissions()["Bo Li"]["notes"] == "there is no upload"


def test_added_students_are_exported(partnered_class):
    assert partnered_class.run_command("add", "Bo Li") == 0
    partnered_class.append_marks(["Bo Li", "total", "30"])
    download_path = partnered_class.root / "download.csv"
    download_path.write_text('Student,ID,HW (8)\n"Roe, Al",77,\n"Li, Bo",78,\n')
    assert partnered_class.run_command("export", download_path) == 0
    rows = read_csv_rows(partnered_class.directory / "upload.csv")
    assert [row["HW (8)"] for row in rows if row["ID"]] == ["48", "30"]


def test_the_id_of_another_student_is_rejected(graded_class, capsys):
    options = ["--id", "31", "--partner", ZOE]
    assert graded_class.run_command("add", "Zed Quinn", *options) == 2
    assert "31 is the id of 'doejane_31'" in capsys.readouterr().err
    assert not graded_class.load_gradebook().marks
    assert graded_class.run_command("add", "Jane Doe", *options) == 0


@pytest.mark.parametrize("name", ["Al Roe", LEE])
def test_adding_can_be_undone_once(graded_class, name):
    expected = graded_class.mark_questions()
    assert graded_class.run_command("add", name, "--partner", ZOE) == 0
    assert graded_class.read_grades()[name]["total"] == "48"
    assert [graded_class.run_command("add", name, "--undo") for _ in range(2)] == [0, 2]
    assert graded_class.read_grades() == expected


def test_adding_a_partner_can_be_undone_after_grading(marked_class):
    marked_class.append_marks([PUNCTUAL_STUDENT, "votes", "0"])
    assert marked_class.run_command("add", LATE_STUDENT, "--partner", PUNCTUAL_STUDENT) == 0
    assert marked_class.grade_submissions()[LATE_STUDENT]["total"] == "45"
    assert marked_class.run_command("add", LATE_STUDENT, "--undo") == 0
    assert marked_class.read_totals() == [45, 50, 50]
