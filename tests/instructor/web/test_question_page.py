"""Marking one question for the whole class, in Chromium."""

import pytest

from tests.helpers.marking_app import load_gradebook
lazy from tests.helpers.jupyterlab import expect

pytestmark = pytest.mark.browser


def test_answer_is_rendered_anonymously_without_scripts(marker):
    marker.open_page("question/q1a")
    marker.find_answer("It cancels")
    expect(marker.page.locator(".student-answer math mtable")).to_be_visible()
    expect(marker.page.locator(".student-answer img")).to_have_count(2)
    expect(marker.page.locator(".student-answer")).to_contain_text("<script>")
    assert "ada" not in marker.page.locator("body").inner_text()
    assert marker.page.title() != "ran"


def test_plot_is_shown_with_its_question(marker):
    marker.open_page("question/q1c")
    marker.find_answer("My answer-q1c")
    expect(marker.page.locator(".student-answer img")).to_be_visible()


def test_two_markers_never_get_the_same_answer(marker, other_marker):
    marker.open_page("question/q1a")
    other_marker.open_page("question/q1a")
    for _ in range(5):
        assert marker.get_shown_alias() != other_marker.get_shown_alias()
        other_marker.press_key("ArrowRight")


def test_double_click_marks_one_student(marker, graded_directory):
    marker.open_page("question/q1a")
    for click_count in (1, 2):  # the next answer is rendered between the clicks
        marker.page.locator(".points-button").last.hover()
        marker.page.mouse.down(click_count=click_count)
        marker.page.mouse.up(click_count=click_count)
        marker.wait_until_idle("Saved")
    assert len(load_gradebook(graded_directory).database.read_events()) == 1


def test_undo_does_not_overwrite_another_marker(
    marker, other_marker, commented_students, read_mark
):
    other_marker.open_student(commented_students[1])
    other_marker.submit_form("#q1a", points="0")
    marker.press_key("u", "NOT undone")
    assert read_mark(commented_students[1]) == (0, "Vague.")


@pytest.mark.parametrize(
    ("button", "expected"),
    [("[data-key=a]", (2, "Typed.\n\nGood.")), ("[data-key='1']", (1, "Typed."))],
)
def test_typed_comment_survives_a_click(marker, commented_students, read_mark, button, expected):
    student = marker.get_shown_alias()
    marker.comment_box.fill("Typed.")
    marker.page.locator(button).click()
    marker.wait_until_idle("Saved")
    assert read_mark(student) == expected


def test_unreachable_server_keeps_the_answer_on_screen(marker):
    marker.open_page("question/q1a")
    student = marker.get_shown_alias()
    marker.page.context.set_offline(True)
    marker.page.keyboard.press("1")
    expect(marker.status).to_contain_text("NOT saved")
    expect(marker.page.locator("#error-banner")).to_contain_text("Nothing can be saved")
    assert marker.get_shown_alias() == student
