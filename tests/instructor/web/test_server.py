"""Authentication and error responses of the running server."""

from contextlib import closing

import pytest

lazy from tests.helpers.jupyterlab import expect

pytestmark = pytest.mark.browser


def test_token_is_required(browser, server_url):
    with closing(browser.new_page()) as page:
        assert "ada_11" not in page.request.get(f"{server_url}/desk/report").text()
        assert page.request.post(f"{server_url}/desk/api/ping", data={"page_id": "a"}).status == 403
        assert page.request.get(f"{server_url}/api/contents?token=test").status == 404


@pytest.mark.parametrize(
    ("action", "fields", "expected_status", "expected_text"),
    [
        ("mark", {"item": "q1a"}, 400, "missing required field `student`"),
        ("undo", {"event_ids": [99]}, 404, "Reload"),
        ("answer", {"page_id": "a", "item": "q99"}, 404, "q99"),
        ("late", {"base_revision": 0, "amount": "10%"}, 422, "no sign"),
        ("add", {"name": "x" * 1_000_001}, 413, "Shorten"),
    ],
)
def test_invalid_request_is_explained(marker, action, fields, expected_status, expected_text):
    response = marker.page.request.post(f"{marker.url}/desk/api/{action}?token=test", data=fields)
    assert response.status == expected_status
    assert expected_text in response.json()["error"]


def test_damaged_database_is_explained(marker, graded_directory):
    marker.open_student("ada_11")
    content = (graded_directory / "marks.db").read_bytes()
    (graded_directory / "marks.db").write_bytes(b"damaged" * 1000)
    assert marker.submit_form("#total", status="restore it from your backup", points="1") == 503
    marker.page.on("dialog", lambda dialog: dialog.accept())
    assert marker.open_page("queue").status == 503
    expect(marker.page.locator("main")).to_contain_text("restore it from your backup")
    (graded_directory / "marks.db").write_bytes(content)
