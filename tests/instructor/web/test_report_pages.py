"""The read-only pages and the published files, in Chromium."""

import pytest

from cs231n.instructor.reports.publish import publish_reports
from tests.helpers.submissions import read_csv_rows, read_grades
lazy from tests.helpers.jupyterlab import expect

pytestmark = pytest.mark.browser


def test_similar_work_is_highlighted(marker, graded_directory):
    pairs = [
        {row["student"], row["other"]} for row in read_csv_rows(graded_directory / "similar.csv")
    ]
    assert {"bo_12", "di_14"} in pairs
    marker.open_page("similar")
    marker.page.get_by_role("link", name="Side by side").first.click()
    expect(marker.page.locator("mark").first).to_be_visible()
    marker.assert_layout_fits("similar")


@pytest.mark.parametrize("path", ["queue", "report"])
def test_page_fits_every_device(marker, path):
    assert marker.open_page(path).ok
    marker.assert_layout_fits(path)


def test_marks_reach_the_published_files(registry, marker, commented_students, graded_directory):
    marker.edit_comment("a", comment="Very good.")
    marker.open_student("ada_11")
    marker.submit_form("#q1a", points="0.5", comment="What about $10x$?")
    publish_reports(registry, graded_directory)
    assert read_grades(graded_directory)["ada_11"]["q1a"] == "0.5"
    marker.page.goto((graded_directory / "feedback" / "ada_11.html").as_uri())
    expect(marker.page.locator(".comment math")).to_be_visible()
    assert (
        marker.page.locator("blockquote img").first.evaluate("image => image.naturalWidth") == 240
    )
    marker.assert_layout_fits("feedback")
    marker.page.goto((graded_directory / "report.html").as_uri())
    marker.assert_layout_fits("report-file")
