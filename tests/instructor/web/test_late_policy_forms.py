"""The forms for lateness, the late policy and its exceptions, in Chromium."""

import pytest

from cs231n.instructor.web.app_state import compute_alias
from tests.helpers.marking_app import load_grade, load_gradebook
lazy from tests.helpers.jupyterlab import expect

pytestmark = pytest.mark.browser


def test_lateness_changes_the_total_at_once(marker, graded_directory):
    marker.save_policy("-10%")
    marker.open_student("bo_12")
    subtotal = load_grade(graded_directory, "bo_12").subtotal
    marker.submit_form("#lateness", lateness="no", comment="Extension granted")
    assert f"{subtotal:g} of" in marker.page.locator("#grade-summary").inner_text()
    marker.submit_form("#lateness", lateness="")
    assert f"{subtotal * 0.9:g} of" in marker.page.locator("#grade-summary").inner_text()


def test_lateness_can_be_posted_as_a_comment(marker, graded_directory):
    student = compute_alias(load_grade(graded_directory, "bo_12").student)
    fields = {
        "student": student,
        "item": "late",
        "max_points": 0,
        "base_revision": 0,
        "version": "",
    }
    fields["comment"] = "No, extension granted"
    assert marker.page.request.post(f"{marker.url}/desk/api/mark?token=test", data=fields).ok
    marker.open_student("bo_12")
    expect(marker.page.get_by_label("Late", exact=True)).to_have_value("no")
    expect(marker.page.locator("#lateness textarea").first).to_have_value("extension granted")


def test_late_exception_lasts_until_it_is_returned_to_the_policy(marker, graded_directory):
    marker.save_policy("-10%")
    marker.open_student("bo_12")
    marker.page.get_by_text("Make a late exception").click()
    marker.submit_form(".adjustment", amount="-2", comment="Agreed.")
    marker.assert_layout_fits("exception")
    marker.save_policy("-20%")
    expect(marker.page.locator("#late-policy")).to_contain_text("-2 Agreed.")
    marker.assert_layout_fits("home")
    marker.open_student("bo_12")
    marker.submit_form(".adjustment", "Return to the policy")
    assert [item.mark.amount for item in load_grade(graded_directory, "bo_12").adjustments] == [
        "-20%"
    ]


def test_late_exception_needs_an_amount(marker, graded_directory):
    marker.save_policy("-10%")
    marker.open_student("bo_12")
    marker.page.get_by_text("Make a late exception").click()
    assert marker.submit_form(".adjustment", status="needs an amount") == 422
    assert len(load_gradebook(graded_directory).database.read_events()) == 1


def test_only_withdraw_removes_the_late_policy(marker, graded_directory):
    marker.save_policy("-10%")
    assert marker.submit_form("#late-policy", status="press Withdraw", amount="", comment="") == 422
    assert load_grade(graded_directory, "bo_12").adjustments
    marker.submit_form("#late-policy", "Withdraw", "There is no late policy")
    assert not load_grade(graded_directory, "bo_12").adjustments


def test_stale_form_does_not_overwrite_the_late_policy(marker, other_marker, graded_directory):
    other_marker.save_policy("-10%")
    assert marker.submit_form("#late-policy", status="Bea has changed", amount="-5") == 409
    assert load_grade(graded_directory, "bo_12").adjustments[0].mark.amount == "-10%"
    marker.submit_form("#late-policy", status="The late policy is -5")
