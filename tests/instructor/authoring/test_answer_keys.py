"""Generating an answer key validates each `Exercise` entry."""

from copy import replace

import pytest

from cs231n._support.errors import BadFileError
from cs231n.instructor.authoring import Mistake, value
from cs231n.instructor.authoring.answer_keys import find_outdated_mistakes, generate_answer_key
from cs231n.instructor.authoring.registry import Registry


@pytest.fixture
def replace_votes_fields(toy_registry, tmp_path):
    """Return a new toy registry in which the exercise `votes` has these fields."""

    def replace_votes_fields(**fields):
        lesson = toy_registry.lessons["neighbours"]
        exercises = [
            replace(exercise, **fields) if exercise.name == "votes" else exercise
            for exercise in lesson.exercises
        ]
        registry = Registry(toy_registry.root)
        registry.lessons["neighbours"] = replace(lesson, exercises=exercises)
        # The cache is invalidated by changes to files, and this change is only in memory.
        registry.cache_directory = tmp_path
        return registry

    return replace_votes_fields


@pytest.mark.parametrize(
    "fields, expected_text",
    [
        ({"points": -1}, "points of 0 or more"),
        ({"uses": ["squared_distance"]}, "Try one of: squared_distances"),
        ({"uses": ["predict"]}, "uses itself"),
        ({"same_as": "vote"}, "no exercise called 'vote'"),
        ({"module": "votting"}, "votting.py"),
        ({"function": "Voter.vote"}, "voting.py has no function Voter.vote"),
        ({"inputs": None}, "one of `inputs`, `cases` or `same_as`"),
        ({"inputs": lambda rng: [1, 2]}, "must be a dict"),
        ({"inputs": lambda rng: 1 / 0}, "ZeroDivisionError"),
        ({"inputs": lambda rng: {"X": 1}}, "TypeError"),
        ({"steps": [value("counts", "total")]}, "the part 'total'"),
        ({"steps": [value("counts", case="big")]}, "no case called 'big'"),
        ({"steps": [value("counts"), value("counts")]}, "different titles"),
        ({"no_loop": ("few", "many")}, "no case called 'few'"),
        ({"hints": "Sort them."}, "`hints` must be a list, got str"),
        ({"mistakes": [Mistake("it is empty.", lambda self, X, k: [])]}, "'it is empty.'"),
        ({"mistakes": Mistake("it is alone.", ":k]", "k:]")}, "`mistakes` must be a list"),
        ({"mistakes": [("it is a pair.", ":k]")]}, "'tuple'"),
        ({"factors": {"it is scaled.": lambda case: case["N"]}}, "KeyError"),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else next(iter(argument)),
)
def test_error_names_the_invalid_entry(replace_votes_fields, fields, expected_text):
    registry = replace_votes_fields(**fields)
    with pytest.raises(BadFileError) as raised:
        generate_answer_key(registry, registry.list_exercises(registry.lessons), seed=0)
    assert all(text in str(raised.value) for text in ("votes", "neighbours", expected_text))


@pytest.mark.parametrize("edits", [{":n]": "-n:]"}, {":k]": ":k"}], ids=["no match", "bad syntax"])
def test_outdated_mistake_is_reported_and_omitted_from_the_key(replace_votes_fields, edits):
    registry = replace_votes_fields(mistakes=[Mistake("it is cut.", edits)])
    assert find_outdated_mistakes(registry, registry.exercises) == [("votes", "it is cut.")]
    check = generate_answer_key(registry, ["votes"], seed=0)["votes"]
    assert "it is cut." not in [mistake.cause for mistake in check.mistakes]


def test_item_names_must_differ_in_more_than_case(replace_votes_fields):
    registry = replace_votes_fields(name="Nearest_Gap")
    with pytest.raises(BadFileError, match="nearest_gap is in neighbours and in outliers"):
        generate_answer_key(registry, [], seed=0)
