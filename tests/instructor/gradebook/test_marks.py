"""Concurrent events for the same mark."""

import pytest

from cs231n.instructor.gradebook.marks import Event, replay_events
from tests.helpers.graded_class import ZOE, store_event


@pytest.fixture
def conflicted_class(graded_class):
    gradebook = graded_class.load_gradebook()
    store_event(gradebook, ZOE, "q1a", points=2)
    store_event(gradebook, ZOE, "q1a", points=1)
    return graded_class


def test_a_conflict_needs_a_review(conflicted_class):
    assert conflicted_class.publish_grades()[ZOE]["status"] == "needs attention"


def test_a_marker_who_has_seen_the_conflict_resolves_it(conflicted_class):
    store_event(conflicted_class.load_gradebook(), ZOE, "q1a", points=1)
    row = conflicted_class.publish_grades()[ZOE]
    assert (row["q1a"], row["notes"]) == ("1", "")


def test_history_includes_conflicting_events(conflicted_class, capsys):
    store_event(conflicted_class.load_gradebook(), ZOE, "q1a", points=1)
    capsys.readouterr()
    assert conflicted_class.run_command("history", ZOE) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line[:11] for line in lines] == [f"q1a: {points} of 2" for points in (2, 1, 1)]


def test_no_part_of_a_conflicting_event_is_applied():
    first = Event(":zoe", "q1a", {"points": 2}, 2, "", base_revision=0, id=1)
    second = Event(":zoe", "q1a", {"points": 0, "comment": "Copied."}, 2, "", base_revision=0, id=2)
    mark = replay_events([first, second])[":zoe", "q1a"]
    assert (mark.points, mark.comment, mark.conflicting_events) == (2, "", [second])
