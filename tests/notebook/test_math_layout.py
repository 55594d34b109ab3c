"""The layout of formulas in Chromium and Firefox. Screenshots are saved in build/screenshots."""

import base64
import json

import pytest

from cs231n._support.paths import ROOT_DIRECTORY
from cs231n.notebook.html_export import render_page
from tests.helpers.firefox import start_firefox

pytestmark = pytest.mark.browser

LINE_COUNTS = {
    r"$$ a = b + c $$": 1,
    r"$$ a = b \\ c = d $$": 2,
    r"Inline, $a \\ b$ breaks too.": 2,
    r"$$ a \\[1em] b \\ c \tag{1} $$": 3,
    r"$$ \boxed{a = b \\ c = d} $$": 2,
    r"\begin{equation} a = b \\ c = d \end{equation}": 2,
    r"\begin{align} a &= b \\ &= c \end{align}": 2,
    r"$$ \begin{pmatrix} a & b \\ c & d \end{pmatrix} \\ x = y $$": 3,
    r"$$ \frac{a}{b} $$": 2,
}
# For each formula, the number of identifiers that are entirely below the previous one, plus 1.
COUNT_LINES_SCRIPT = """JSON.stringify([...document.querySelectorAll("math")].map((formula) => {
  const boxes = [...formula.querySelectorAll("mi")].map((node) => node.getBoundingClientRect());
  return boxes.filter((box, index) => !index || box.top >= boxes[index - 1].bottom).length;
}))"""
SCREENSHOT_DIRECTORY = ROOT_DIRECTORY / "build" / "screenshots"


@pytest.fixture
def page_url(tmp_path):
    cells = [{"cell_type": "markdown", "source": text} for text in LINE_COUNTS]
    (path := tmp_path / "math.html").write_bytes(render_page({"cells": cells}, "Mathematics", {}))
    return path.as_uri()


def test_chromium_renders_the_expected_line_counts(page, page_url):
    page.goto(page_url)
    assert json.loads(page.evaluate(COUNT_LINES_SCRIPT)) == list(LINE_COUNTS.values())


def test_firefox_renders_the_expected_line_counts(page_url, tmp_path):
    with start_firefox(tmp_path / "profile") as send_command:
        context = send_command("browsingContext.create", type="tab")["context"]
        send_command("browsingContext.navigate", context=context, url=page_url, wait="complete")
        evaluation = send_command(
            "script.evaluate",
            expression=COUNT_LINES_SCRIPT,
            target={"context": context},
            awaitPromise=False,
        )
        screenshot = send_command(
            "browsingContext.captureScreenshot", context=context, origin="document"
        )
    SCREENSHOT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    (SCREENSHOT_DIRECTORY / "math-firefox.png").write_bytes(base64.b64decode(screenshot["data"]))
    assert json.loads(evaluation["result"]["value"]) == list(LINE_COUNTS.values())
