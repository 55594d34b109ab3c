"""Answer documents and zoom in the marking app. The tests run in Chromium."""

import json
import re

import pytest

from tests.helpers.marking_app import DIGITS_NOTEBOOK, run_marking_app
from tests.helpers.sample_documents import create_pdf, create_photo
from tests.helpers.submissions import write_submissions
lazy from tests.helpers.jupyterlab import SCREENSHOT_DIRECTORY, expect

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def server_url(browser, correct_submission, run_grade, tmp_path_factory):
    root, notebook = (
        tmp_path_factory.mktemp("documents"),
        json.loads(correct_submission[DIGITS_NOTEBOOK]),
    )
    (cell,) = (cell for cell in notebook["cells"] if cell["id"] == "answer-q1a")
    cell["source"] = "**Answer 1a.**"
    documents = {
        "lovelace.pdf": create_pdf("1a. The constant cancels.", "Lovelace"),
        "lovelace.txt": "1a. <script>document.title = 'ran'</script>",
        "lovelace.docx": b"PK",
        "lovelace.jpg": create_photo("1a. The constant cancels in the quotient."),
    }
    students = {
        "lovelace": correct_submission | {DIGITS_NOTEBOOK: json.dumps(notebook)} | documents,
        "hopper": {"hopper.md": r"$$ a = b \\ c = d $$"},
    }
    run_grade(write_submissions(root / "in", students), root / "out")
    with run_marking_app(root / "out", root / "home") as url:
        yield url


@pytest.fixture
def question_page(browser, server_url):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(f"{server_url}/desk/?token=test")
    page.goto(f"{server_url}/desk/question/q1a")
    page.get_by_alt_text("Page 1 of 1").wait_for()
    yield page
    page.goto(f"{server_url}/desk/")  # Release the page's claim on the only answer.
    page.close()


@pytest.mark.parametrize("name", ["question", "queue", "student"])
def test_documents_are_shown_anonymously(question_page, server_url, name):
    page = question_page
    student_path = page.locator(".student-answer h3 a").first.get_attribute("href")
    paths = {"question": "/desk/question/q1a", "queue": "/desk/queue", "student": student_path}
    page.goto(server_url + paths[name])
    expect(page.get_by_text("Document 4 (.jpg)")).to_be_visible()
    for preview in page.locator("document-preview").all():
        preview.scroll_into_view_if_needed()
        expect(preview).not_to_contain_text("Loading")
    expect(page.get_by_alt_text("The submitted image")).to_have_js_property("naturalWidth", 3024)
    expect(page.get_by_text("<script>document.title")).to_be_visible()
    expect(page.locator("document-preview mtr")).to_have_count(2 if name == "queue" else 0)
    page.get_by_text("Document 1 (.pdf)").evaluate("element => element.scrollIntoView()")
    page.screenshot(path=SCREENSHOT_DIRECTORY / f"documents-{name}.png")
    assert "lovelace" not in page.locator("main").inner_text().lower()


def test_a_download_has_an_anonymous_name(question_page):
    with question_page.expect_download() as download:
        question_page.locator(".document", has_text=".docx").get_by_role("link").click()
    assert re.fullmatch(r"answer-[0-9a-f]{8}\.docx", download.value.suggested_filename)
    assert download.value.path().read_bytes() == b"PK"


def test_a_document_requires_the_token(question_page, browser, server_url):
    path = question_page.get_by_role("link", name="Download").first.get_attribute("href")
    response = browser.new_context().request.get(server_url + path, max_redirects=0)
    assert response.status == 302 and "/login" in response.headers["location"]


def test_clicks_open_enlarge_and_close_an_image(question_page):
    page, enlarged = question_page, question_page.locator("#zoom img")
    page.locator("document-preview").last.scroll_into_view_if_needed()
    page.get_by_alt_text("The submitted image").click()
    page.screenshot(path=SCREENSHOT_DIRECTORY / "zoom-fitted.png")
    enlarged.click(position={"x": 100, "y": 60})
    page.screenshot(path=SCREENSHOT_DIRECTORY / "zoom-enlarged.png")
    assert enlarged.bounding_box()["width"] > 1500
    page.get_by_role("button", name="Close").click()
    expect(enlarged).to_be_hidden()


def test_marking_keys_are_disabled_while_zooming(question_page):
    page, enlarged, requests = question_page, question_page.locator("#zoom img"), []
    page.on("request", lambda request: requests.append(request.url))
    page.keyboard.press("z")
    fitted_width = enlarged.bounding_box()["width"]
    for key in ("+", "+", "-", "0", "1", "q", "u", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert enlarged.bounding_box()["width"] == pytest.approx(1.5 * fitted_width, abs=2)
    page.keyboard.press("Escape")
    assert not [url for url in requests if re.search("/api/(mark|answer)", url)]
    with page.expect_response(re.compile("/api/answer")):
        page.keyboard.press("ArrowRight")
