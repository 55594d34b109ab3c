"""Applying, combining and editing reusable comments, in Chromium."""

import shutil

import pytest

from tests.helpers.marking_app import (
    MarkerPage,
    run_marking_app,
)
lazy from tests.helpers.jupyterlab import expect

pytestmark = pytest.mark.browser


def test_comment_keeps_its_key_when_its_first_use_changes(
    marker, other_marker, commented_students, read_mark
):
    marker.press_key("a", "Saved: 2")
    other_marker.open_student(commented_students[0])
    other_marker.submit_form("#q1a", points="0", comment="Wrong after all.")
    marker.open_page("question/q1a")
    student = marker.get_shown_alias()
    marker.press_key("a")
    assert read_mark(student) == (2, "Good.")


def test_comment_keeps_its_key_across_edit_undo_and_restart(
    marker, commented_students, browser, graded_directory, tmp_path
):
    marker.press_key("u", "Undone")
    marker.edit_comment("a", comment="Very good.", points="1.5")
    copy = shutil.copytree(graded_directory, tmp_path / "graded")
    with run_marking_app(copy, tmp_path / "home") as url:
        restarted = MarkerPage(browser, url, copy, "Bea")
        restarted.open_page("question/q1a")
        labels = restarted.page.locator(".reusable-comment [data-key]").all_inner_texts()
        restarted.page.close()
    assert labels == ["A 1.5 Very good. ×1", "S 1 Vague. ×0"]


def test_undo_reverts_an_edit_and_then_the_marks(marker, commented_students, read_mark):
    student = marker.get_shown_alias()
    marker.press_key("a")
    marker.edit_comment("a", comment="Very good.", points="1.5")
    assert read_mark(student) == read_mark(commented_students[0]) == (1.5, "Very good.")
    marker.press_key("u", "Undone: the edit")
    assert read_mark(student) == read_mark(commented_students[0]) == (2, "Good.")
    marker.press_key("u", "Undone")
    assert (marker.get_shown_alias(), read_mark(student)) == (student, (None, ""))


def test_stale_comment_is_shown_before_it_is_given(
    marker, other_marker, commented_students, read_mark
):
    other_marker.open_page("question/q1a")
    marker.edit_comment("a", comment="Nearly.", points="1.5")
    student = other_marker.get_shown_alias()
    other_marker.comment_box.fill("Typed.")
    other_marker.comment_box.blur()
    other_marker.press_key("a", "is now 'Nearly.', with 1.5 points")
    assert read_mark(student) == (None, "")
    other_marker.press_key("a", "Saved")
    assert read_mark(student) == (1.5, "Typed.\n\nNearly.")


def test_unsaved_edit_survives_marking(marker, commented_students):
    marker.page.locator(".reusable-comment summary").first.click()
    marker.page.get_by_label("New comment").first.fill("Draft.")
    marker.page.locator("[data-key='1']").click()
    marker.wait_until_idle("Saved")
    expect(marker.page.get_by_label("New comment").first).to_have_value("Draft.")


def test_combined_comments_leave_the_points_to_the_marker(marker, commented_students, read_mark):
    student = marker.get_shown_alias()
    marker.press_key("Shift+A")
    marker.press_key("s", "Choose the points")
    assert (marker.get_shown_alias(), read_mark(student)) == (student, (None, "Good.\n\nVague."))
    marker.assert_layout_fits("question")
    marker.press_key("Shift+A")
    assert read_mark(student) == (None, "Vague.")


def test_edit_keeps_the_points_of_a_combination(marker, commented_students, read_mark):
    student = marker.get_shown_alias()
    for key in ("Shift+A", "Shift+S", "2"):
        marker.press_key(key)
    marker.edit_comment("a", comment="Fine.", points="0.5")
    assert (read_mark(student), read_mark(commented_students[0])) == (
        (2, "Fine.\n\nVague."),
        (0.5, "Fine."),
    )
