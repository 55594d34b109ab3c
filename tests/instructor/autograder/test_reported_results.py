"""The results that `submit` recorded can cause a review, and never change a score."""

import json
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cs231n.handout.results_file import RESULTS_FILE, get_versions
from cs231n.instructor.autograder.records import Score
from cs231n.instructor.autograder.reported_results import (
    describe_discrepancy,
    find_reported_results,
)
from cs231n.instructor.submissions.archives import SubmittedFile
from tests.helpers.grading import grade_submission
from tests.helpers.submissions import replace_in_submission
from tests.helpers.toy_submissions import ARGMIN_MUTATION

OLD_VERSIONS = {"python": "3.13.0", "numpy": "2.1.3"}


def build_results_json(status="passed", credit=1, versions=OLD_VERSIONS):
    exercises = {"predict": {"status": status, "credit": credit}}
    return json.dumps({"format": 1, "versions": versions, "exercises": exercises})


def describe_results_file(content, score):
    files = [SubmittedFile(PurePosixPath(RESULTS_FILE), content.encode(), (0, 0))]
    return describe_discrepancy("predict", score, find_reported_results(files))


def test_a_reported_pass_causes_a_review_and_awards_nothing(toy_registry, toy_submission, tmp_path):
    files = replace_in_submission(toy_submission, *ARGMIN_MUTATION) | {
        "check_results-1.json": build_results_json()
    }
    score = grade_submission(toy_registry, files, tmp_path).scores["predict"]
    assert score.credit == 0
    assert "passed at submission (python 3.13.0, numpy 2.1.3)" in score.review_reason
    assert f"earned 0% (python {get_versions()['python']}" in score.review_reason


@pytest.mark.parametrize(
    ("statement", "status", "is_reviewed"),
    [
        ("np.in1d([1], [1])", None, True),
        ("float(np.ones(1))", None, True),
        ("np.reshape([1], newshape=1)", "blocked", True),
        ("np.in1d([1], [1])", "failed", False),
        ("1 / 0", None, False),
    ],
)
def test_removed_numpy_api_is_reviewed_without_a_reported_result(
    toy_registry, toy_submission, tmp_path, statement, status, is_reviewed
):
    files = replace_in_submission(
        toy_submission, "voting.py", "return np.argmax", f"{statement}; return np.argmax"
    )
    files |= {RESULTS_FILE: build_results_json(status, credit=0)} if status else {}
    score = grade_submission(toy_registry, files, tmp_path).scores["predict"]
    assert (score.credit, bool(score.review_reason)) == (0, is_reviewed)


@pytest.mark.parametrize(
    ("status", "reported_credit", "credit", "is_reviewed"),
    [
        ("passed", 1, 1, False),
        ("passed", 1, 0.8, True),
        ("passed", 1, None, True),
        ("failed", 0.6667, 0, True),
        ("failed", 0.6667, 0.6667, False),
        ("failed", 0, 1, False),
        ("not_started", 0, 0, False),
    ],
)
def test_only_a_worse_result_is_reviewed(status, reported_credit, credit, is_reviewed):
    reason = describe_results_file(build_results_json(status, reported_credit), Score(credit))
    assert bool(reason) == is_reviewed


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[]",
        '{"format": 2}',
        build_results_json("=cmd()"),
        build_results_json(versions={"python": 3}),
    ],
)
def test_an_invalid_record_is_ignored(content):
    assert describe_results_file(content, Score(0)) == ""


@given(st.text())
def test_no_free_text_from_the_record_is_shown(text):
    versions = {"python": f"3.13.0 {text}", "numpy": f"<{text}", f"_{text}": "1.0"}
    assert "submission (python 3.13.0)," in describe_results_file(
        build_results_json(versions=versions), Score(0)
    )
