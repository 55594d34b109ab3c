"""The `hint` function."""

import pytest

from cs231n._support.errors import CourseError
from cs231n.checks import hint


def test_hint_suggests_the_next_level(capsys):
    hint("train")
    assert 'hint("train", 2)' in capsys.readouterr().out


def test_level_is_limited_to_the_last_hint(capsys):
    hint("train", 9)
    assert "Hint 3 of 3" in capsys.readouterr().out


def test_unknown_exercise_error_suggests_similar_names():
    with pytest.raises(CourseError, match="svm_loss_naive"):
        hint("svm_naive")
