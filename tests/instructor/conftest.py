"""Graded classes of the toy course. Each is graded once, and copied for each test."""

import pytest

from tests.helpers import graded_class as helpers


@pytest.fixture(scope="session")
def create_class(toy_registry, run_toy_grade, run_toy_command, tmp_path_factory):
    """Grade `submissions`, if there are any, in a new directory, and return a `GradedClass`."""

    def create_class(submissions=None):
        root = tmp_path_factory.mktemp("class")
        graded_class = helpers.GradedClass(toy_registry, run_toy_grade, run_toy_command, root)
        if submissions:
            graded_class.grade_submissions(submissions)
        return graded_class

    return create_class


@pytest.fixture(scope="session")
def graded_class_template(create_class, toy_submission):
    correct_uploads = dict.fromkeys([helpers.JANE_UPLOAD, helpers.ZOE_UPLOAD], toy_submission)
    return create_class(correct_uploads | {helpers.LEE_UPLOAD: b"not a zip file"})


@pytest.fixture
def graded_class(graded_class_template, tmp_path):
    """Two correct submissions and an unreadable one, with no marks."""
    return graded_class_template.copy_to(tmp_path / "class")


@pytest.fixture(scope="session")
def marked_class_template(create_class, toy_submission):
    uploads = ["ada_31_500_submission", "bo_LATE_32_501_submission", "cy_LATE_33_502_submission"]
    marked_class = create_class(dict.fromkeys(uploads, toy_submission))
    marked_class.mark_questions(marked_class.read_grades(), points="2")
    return marked_class


@pytest.fixture
def marked_class(marked_class_template, tmp_path):
    """Three students who each have 50 of 50 points. The second and third are late."""
    return marked_class_template.copy_to(tmp_path / "class")
