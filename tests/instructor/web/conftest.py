"""Fixtures for the browser tests, which share one Chromium and one server.

Screenshots are saved in build/screenshots.
"""

import shutil
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from tests.helpers.chromium import launch_chromium
from tests.helpers.marking_app import MarkerPage, create_submissions, load_grade, run_marking_app
from tests.helpers.submissions import write_submissions

RUN_IDS = count(1000, 1000)


@pytest.fixture(scope="package")
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="package")
def class_directory(correct_submission, run_grade, tmp_path_factory):
    """Contains the graded class in original/, and the copy that is served in graded/."""
    directory = tmp_path_factory.mktemp("marking")
    submissions_path = write_submissions(directory / "in", create_submissions(correct_submission))
    run_grade(submissions_path, directory / "original")
    shutil.copytree(directory / "original", directory / "graded")
    return directory


@pytest.fixture(scope="package")
def server_url(browser, class_directory):
    with run_marking_app(class_directory / "graded", class_directory / "home") as url:
        yield url


@pytest.fixture
def graded_directory(class_directory, server_url):
    """The served directory, reset to have no marks. A new run id makes the server reload it."""
    directory = class_directory / "graded"
    shutil.copytree(class_directory / "original", directory, dirs_exist_ok=True)
    for name, statement in {
        "marks.db": f"INSERT INTO runs SELECT {next(RUN_IDS)}, time, settings FROM runs LIMIT 1",
        ".claims.db": "DELETE FROM claims",
    }.items():
        with closing(sqlite3.connect(directory / name)) as database, database:
            database.execute(statement)
    return directory


@pytest.fixture
def marker(browser, server_url, graded_directory):
    marker = MarkerPage(browser, server_url, graded_directory, "Al")
    yield marker
    marker.page.close()


@pytest.fixture
def other_marker(browser, server_url, graded_directory):
    marker = MarkerPage(browser, server_url, graded_directory, "Bea")
    yield marker
    marker.page.close()


@pytest.fixture
def read_mark(graded_directory):
    def read_mark(student, item="q1a"):
        mark = load_grade(graded_directory, student).items[item].mark
        assert not mark.conflicting_events
        return mark.points, mark.comment

    return read_mark


@pytest.fixture
def commented_students(marker):
    """Mark two answers, so that key A is "Good." for 2 points, and key S is "Vague." for 1."""
    marker.open_page("question/q1a")
    return marker.mark_answer("Good.", "2"), marker.mark_answer("Vague.", "1")
