"""A small class for the marking app's tests, and a driver for one marker's browser page."""

import base64
import io
import json
import re

import pytest
from PIL import Image

from cs231n._support.paths import COURSE_ROOT
from cs231n.instructor.authoring.registry import load_registry
from cs231n.instructor.gradebook.gradebook import Gradebook
from cs231n.instructor.web.app_state import compute_alias
from tests.helpers.submissions import replace_in_submission
lazy from tests.helpers.jupyterlab import SCREENSHOT_DIRECTORY, expect, run_jupyterlab

DIGITS_NOTEBOOK = "notebooks/mnist_digits.ipynb"
SCRIPT_INJECTION = (
    '<script>document.title = "ran"</script> <img src=x onerror="document.title = `ran`">'
)
MATH_ANSWER = r"""It cancels, as in $ x*y*z $:
\begin{align} p_c &= \frac{e^{z_c + a}}{\sum_k e^{z_k + a}} \\
&= \frac{e^{z_c}}{\sum_k e^{z_k}} \end{align}"""
COPIED_ANSWER = (
    "Picture every score riding the same escalator upwards: nobody overtakes anybody, so the "
    "shares of the cake stay put, whereas stretching them tenfold hands the leader most of it."
)


def encode_image(color):
    buffer = io.BytesIO()
    Image.new("RGB", (240, 80), color).save(buffer, "png")
    return base64.b64encode(buffer.getvalue()).decode()


def replace_answer(submission, text, image_color="white"):
    """Set answer 1a, attach an image to it, and add a script to every cell's output."""
    notebook = json.loads(submission[DIGITS_NOTEBOOK])
    master = json.loads((COURSE_ROOT / DIGITS_NOTEBOOK).read_bytes())
    master_outputs = {cell["id"]: cell.get("outputs") for cell in master["cells"]}
    for cell in notebook["cells"]:
        if cell["id"] == "answer-q1a":
            cell["source"] = f"**Answer 1a.** {text}"
            cell["attachments"] = {"image.png": {"image/png": encode_image(image_color)}}
        if cell["cell_type"] == "code":
            cell["outputs"] = [
                *master_outputs[cell["id"]],
                {"output_type": "display_data", "data": {"text/html": SCRIPT_INJECTION}},
            ]
    return submission | {DIGITS_NOTEBOOK: json.dumps(notebook)}


def create_submissions(submission):
    """Return a class of six students, derived from the correct `submission`."""
    incorrect = replace_in_submission(submission, "objective.py", "), W", "), 2 * W")
    incorrect = replace_in_submission(incorrect, "linear_classifier.py", "-=", "+=")
    image_links = f"![](attachment:image.png) ![](data:image/png;base64,{encode_image('orange')})"
    syntax_error = replace_in_submission(submission, "softmax.py", "rows =", "rows = =")
    return {
        "ada_11_501_submission": replace_answer(
            incorrect, f"{MATH_ANSWER}\n\n{image_links} {SCRIPT_INJECTION}", "teal"
        ),
        "bo_LATE_12_502_submission": replace_answer(submission, COPIED_ANSWER),
        "cy_13_503_submission": replace_answer(syntax_error, "No."),
        "di_14_504_submission": replace_answer(submission, COPIED_ANSWER.replace("cake", "pie")),
        "ed_15_505_submission": replace_answer(submission, "No. It does not."),
        "flo_16_506_submission": b"not a zip",
    }


def load_gradebook(directory):
    return Gradebook(load_registry(COURSE_ROOT), directory)


def load_grade(directory, name):
    """Return the stored grade of the student whose name or alias is `name`."""
    gradebook = load_gradebook(directory)
    (student,) = (s for s in gradebook.students if name in (s.name, compute_alias(s)))
    return gradebook.compute_grade(student)


def run_marking_app(graded_directory, home_directory):
    """Return a context manager that runs `cs231n mark` and yields its URL."""
    arguments = ["-m", "cs231n", "mark", graded_directory, "--no-browser"]
    return run_jupyterlab(arguments, COURSE_ROOT, home_directory)


class MarkerPage:
    """One marker's browser page. A script error or an external request fails the test."""

    def __init__(self, browser, url, directory, name):
        self.url, self.directory = url, directory
        self.page = page = browser.new_page(viewport={"width": 1280, "height": 720})
        self.status = page.locator("#status")
        self.comment_box = page.locator("#answer textarea")
        page.on("pageerror", lambda error: pytest.fail(str(error)))
        local_prefixes = (url, "data:", "file:")
        page.on("request", lambda r: r.url.startswith(local_prefixes) or pytest.fail(r.url))
        page.goto(f"{url}/desk/?token=test")
        page.get_by_label("Marker").fill(name)
        page.get_by_label("Marker").blur()

    def open_page(self, path=""):
        response = self.page.goto(f"{self.url}/desk/{path}")
        if path.startswith("question/") and response.ok:
            self.page.locator("#answer").wait_for()
        return response

    def open_student(self, name):
        self.open_page(f"student/{compute_alias(load_grade(self.directory, name).student)}")

    def get_shown_alias(self):
        return self.page.locator("#answer").get_attribute("data-student")

    def wait_until_idle(self, status=""):
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)
        assert status in self.status.inner_text()

    def press_key(self, key, status=""):
        with self.page.expect_response(re.compile("/api/(mark|answer|undo)")):
            self.page.keyboard.press(key)
        self.wait_until_idle(status)

    def find_answer(self, text):
        for _ in range(6):
            if text not in self.page.locator(".student-answer").inner_text():
                self.press_key("ArrowRight")
        assert text in self.page.locator(".student-answer").inner_text()

    def mark_answer(self, comment, points_key):
        """Return the alias of the student who was marked."""
        student = self.get_shown_alias()
        self.comment_box.fill(comment)
        self.comment_box.blur()
        self.press_key(points_key, "Saved")
        return student

    def submit_form(self, scope, button="Save", status="", **fields):
        """Fill the named fields of the first form in `scope`, and return the HTTP status."""
        form = self.page.locator(f"{scope} form").first
        for name, value in fields.items():
            field = form.locator(f"[name={name}]")
            (field.select_option if name == "lateness" else field.fill)(value)
        with self.page.expect_response(re.compile("/api/(?!ping)")) as response:
            form.get_by_role("button", name=button).click()
        self.wait_until_idle(status)
        return response.value.status

    def edit_comment(self, key, **fields):
        scope = f".reusable-comment:has([data-key={key}])"
        self.page.locator(f"{scope} summary").click()
        self.submit_form(scope, "Change for all", "Students with new text", **fields)

    def save_policy(self, amount, comment="Late."):
        self.open_page()
        self.submit_form("#late-policy", status="policy is", amount=amount, comment=comment)

    def add_student(self, name, partner=""):
        self.open_page()
        self.page.get_by_label("Name", exact=True).fill(name)
        self.page.get_by_label("Shares the grade of").fill(partner)
        self.page.get_by_role("button", name="Add").click()
        self.page.wait_for_url("**/student/*")

    def assert_layout_fits(self, name):
        """Assert that nothing overflows, and save a screenshot for each device and theme."""
        page = self.page
        for device, (width, height) in {"phone": (390, 800), "laptop": (1280, 720)}.items():
            page.set_viewport_size({"width": width, "height": height})
            for theme in ("dark", "light"):
                page.emulate_media(color_scheme=theme)
                page.screenshot(path=SCREENSHOT_DIRECTORY / f"marking-{name}-{device}-{theme}.png")
            widths = page.locator("html, main").evaluate_all("all => all.map(e => e.scrollWidth)")
            assert max(widths) <= width, f"{name} overflows on a {device}"
        assert page.title() != "ran"
