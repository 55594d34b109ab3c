"""The late penalty is computed from the policy, each student's lateness, and the exceptions."""

import pytest

from tests.helpers.graded_class import LATE_STUDENT, PUNCTUAL_STUDENT, store_event


@pytest.fixture
def penalized_class(marked_class):
    assert marked_class.set_late_policy("--adjust=-10%") == [50, 45, 45]
    return marked_class


def edit_penalty(graded_class, student=LATE_STUDENT, **cells):
    graded_class.edit_mark(student, "adjustment late", **cells)
    return graded_class.read_totals()


def test_a_new_policy_replaces_the_previous_one(marked_class):
    for amount, expected in [("-4", 46), ("-50%", 25), ("", 50)]:
        assert marked_class.set_late_policy(f"--adjust={amount}") == [50, expected, expected]


def test_a_policy_needs_a_sign(marked_class):
    assert marked_class.run_command("late", "--adjust=10%") == 2


def test_the_penalty_follows_lateness_with_no_further_write(penalized_class):
    gradebook = penalized_class.load_gradebook()
    store_event(gradebook, LATE_STUDENT, "late", is_late=False)
    store_event(gradebook, PUNCTUAL_STUDENT, "late", is_late=True)
    gradebook.apply_new_events()
    assert [grade.final_total for grade in gradebook.compute_grades()] == [45, 50, 45]
    penalized_class.publish_grades()
    assert penalized_class.read_totals() == [45, 50, 45]


def test_a_student_who_is_marked_late_can_have_an_exception(penalized_class):
    penalized_class.append_marks(
        [LATE_STUDENT, "late", "", "no"], [PUNCTUAL_STUDENT, "late", "", "yes"]
    )
    assert penalized_class.read_totals() == [45, 50, 45]
    assert edit_penalty(penalized_class, PUNCTUAL_STUDENT, points="-1") == [49, 50, 45]
    assert edit_penalty(penalized_class, PUNCTUAL_STUDENT) == [49, 50, 45]


def test_lateness_can_have_a_reason(penalized_class):
    penalized_class.append_marks([LATE_STUDENT, "late", "", "No, extension granted"])
    assert penalized_class.read_totals() == [50, 50, 45]
    assert "no, extension granted" in [row["comment"] for row in penalized_class.read_marks()]


def test_an_exception_is_kept_when_the_policy_changes(penalized_class, capsys):
    assert edit_penalty(penalized_class, points="-2") == [50, 48, 45]
    assert penalized_class.set_late_policy("--reason", "One day late.") == [50, 48, 45]
    assert "is -10%, with the reason 'One day late.'" in capsys.readouterr().out
    assert penalized_class.set_late_policy("--adjust=-20%") == [50, 48, 40]
    assert penalized_class.set_late_policy("--adjust=") == [50, 48, 50]


def test_an_emptied_penalty_is_waived_until_the_policy_is_restored(penalized_class):
    assert edit_penalty(penalized_class, points="", comment="") == [50, 50, 45]
    assert edit_penalty(penalized_class, points="policy") == [50, 45, 45]


def test_a_stale_copy_of_marks_csv_creates_no_exception(penalized_class):
    stale_rows = penalized_class.read_marks()
    penalized_class.set_late_policy("--adjust=-20%")
    penalized_class.save_marks([row | {"marked_version": ""} for row in stale_rows])
    assert penalized_class.read_totals() == [50, 40, 40]
