"""Untrusted Markdown and notebooks are rendered as HTML without scripts or remote content."""

import json
import re

import pytest

from cs231n._support.paths import NOTEBOOKS_DIRECTORY
from cs231n.notebook import html_export, markdown_rendering
from cs231n.notebook.html_export import WIDGET_MIME_TYPE, render_cells, render_page
from cs231n.notebook.markdown_rendering import MAX_PARSED_LENGTH, render_markdown

IMAGE_BASE64 = "QUJD" * MAX_PARSED_LENGTH
IMAGE_URL = f"data:image/png;base64,{IMAGE_BASE64}"
ATTACHMENTS = {"my a.png": {"image/png": IMAGE_BASE64}, "a.html": {"text/html": "<script>"}}
ACTIVE_CONTENT = re.compile(
    r"<(script|a|svg|iframe|link|style)\b|<[^>]*(\son\w+=|src=.(?!data:image/))"
)


@pytest.mark.parametrize(
    "text",
    [
        "$ x*y*z $",
        "So $$a_1 + b_1$$ holds.",
        "So\n$$\na\n- b\n=\nc\n$$\nholds.",
        "So\n$$\n\\begin{align}\na &= b\n\\end{align}\n$$",
        "\\begin{align}\na &= b \\\\\n\nc &= d\n\\end{align}",
        "So \\begin{aligned} a &= b \\\\ c &= d \\end{aligned}.",
        "> $$\n> a\n> $$",
        "- So\n  $$\n  a % why\n  + b\n  $$",
        r"\begin{eqnarray} a &=& b \end{eqnarray}",
        r"$$\begin{split} a &= b \end{split}$$",
        r"$$a \tag{1}$$",
        r"$\operatorname{softmax} \implies \dots \iff \bmod \mbox{a} \mathds{1} \cancel{x}$",
        "| a |\n| - |\n| $|x| + \\|W\\|$ |",
    ],
)
def test_a_formula_is_converted_to_mathml(text):
    page = render_markdown(text)
    assert page.count("<math") == 1 and not re.search(r"[$\\]|<em|<code|<h|&gt;", page)


@pytest.mark.parametrize(
    ("text", "row_count"),
    [
        (r"$$ a = b \\ c = d $$", 2),
        (r"So $a \\ b \newline c$.", 3),
        (r"$$a \\[2em] b \\* c \\ $$", 3),
        (r"$$a \\$$", 0),
        (r"$$a \\ b \tag{1}$$", 2),
        (r"$$\{ a \\ b \}$$", 2),
        (r"$$\boxed{a \\ b}$$", 2),
        (r"$$\left\{ a \\ b \right.$$", 2),
        (r"$$a \leftarrow b \\ c \rightarrow d$$", 2),
        (r"$$\displaylines{a \\ b}$$", 2),
        (r"\begin{equation} a \\ b \end{equation}", 1 + 2),
        (r"$$\begin{pmatrix} a \\[1ex] b \end{pmatrix}$$", 2),
        (r"$$\begin{cases} a & b \\ c & d \end{cases} \\ x$$", 2 + 2),
        ("$$a % { \\\\ \n + b$$", 0),
    ],
)
def test_line_breaks_start_rows(text, row_count):
    page = render_markdown(text)
    assert (page.count("<math"), page.count("<mtr")) == (1, row_count)
    assert not re.search(r"[\[\N{ASTERISK OPERATOR}]", page)


def test_brackets_after_a_line_break_are_content():
    assert re.sub("<.*?>", "", render_markdown(r"$$a \\[0, 1]$$")).strip() == "a[0,1]"


def test_code_and_prices_are_not_mathematics():
    assert render_markdown(r"`$a|b$` \$1 \$2") == "<p><code>$a|b$</code> $1 $2</p>\n"
    assert render_markdown("| a | b |\n| - | - |\n| $1 | $2 |").count("<td>") == 2


@pytest.mark.parametrize(
    "latex",
    [r"\nosuch{x}", r"\def\a#1{\a{#1#1}}\a x", "(" * 60],
    ids=len,
)
def test_an_unconvertible_formula_is_shown_as_source(latex):
    assert (
        f"<code>{latex}</code>" in (page := render_markdown(f"${latex}$ and $x$"))
        and "<math" in page
    )


def test_formulas_after_the_timeout_are_shown_as_source(monkeypatch):
    monkeypatch.setattr(markdown_rendering, "MATH_TIMEOUT_SECONDS", 0)
    assert "<code>x</code>" in render_markdown("$x$")


def test_cells_after_the_timeout_are_shown_as_source(monkeypatch):
    monkeypatch.setattr(html_export, "PARSING_TIMEOUT_SECONDS", 0)
    assert "<pre>*a*" in render_cells({"cells": [{"cell_type": "markdown", "source": "*a*"}]})


@pytest.mark.parametrize(
    "text",
    [
        "![a](attachment:my%20a.png)",
        '<div><IMG width=9 src="attachment:my a.png" onerror="x"></div>',
        "![a](IMAGE_URL 'title')",
        "![a][1]\n\n[1]: IMAGE_URL\nMore",
        "<img src='IMAGE_URL'/>",
        pytest.param("![a](IMAGE_URL)" + "." * MAX_PARSED_LENGTH, id="long"),
    ],
)
def test_an_embedded_image_is_rendered_once(text):
    page = render_markdown(
        text.replace("IMAGE_URL", IMAGE_URL), ATTACHMENTS if "attach" in text else None
    )
    assert page.count(f'<img src="{IMAGE_URL}"') == page.count(
        IMAGE_BASE64
    ) == 1 and not ACTIVE_CONTENT.search(page)


def test_repeats_of_an_image_are_limited_in_size():
    assert len(render_markdown("![a]" * 2000 + f"\n\n[a]: {IMAGE_URL}")) < 6_000_000


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <svg onload=x> \ud800",
        "![a](https://a.invalid/a.png) <img src=//a.invalid/a> <img src=a.png> <img >",
        "[a](javascript:x) <https://a.invalid> ![a](attachment:a.html)",
        "![a](data:text/html;base64,QUJD) ![a](data:image/png;base64,Q)",
        r"$\text{</math><script>}$ $\eqref{a}$ $\href{a}{b}$",
        """<img src="data:image/svg+xml;utf8,<svg onload='x'/>">""",
        *(
            pytest.param(token * 1000, id=token)
            for token in ("[", "![", ">", "- ", "*a ", "<img '")
        ),
    ],
)
def test_scripts_and_remote_content_are_removed(text):
    assert not ACTIVE_CONTENT.search(render_markdown(text, ATTACHMENTS))


def test_each_output_type_is_rendered_safely():
    bundles = [
        {"image/svg+xml": ["<svg onload='x'/>"]},
        {"text/html": "<script>x</script><b onclick=x>bold</b><img src=//a.invalid></div>"},
        {"application/javascript": "x", "text/plain": "<a>"},
        {WIDGET_MIME_TYPE: {}, "text/plain": "a progress bar"},
        {"text/latex": "$x$"},
    ]
    outputs = [{"output_type": "display_data", "data": bundle} for bundle in bundles]
    outputs += [
        {"output_type": "stream", "text": "5%\r"},
        {"output_type": "stream", "text": ["10%\r", "done\n"]},
        {"output_type": "error", "traceback": ["\x1b[31mOops\x1b[0m \ud800"]},
    ]
    page = render_cells({"cells": [{"cell_type": "code", "source": "<a>", "outputs": outputs}]})
    for expected in (
        '<img src="data:image/svg',
        "<b>bold</b>",
        "<math",
        "<pre>done",
        "<pre>Oops ?",
    ):
        assert expected in page
    assert not ACTIVE_CONTENT.search(page) and "progress" not in page and "5%" not in page
    assert page.count("<div") == page.count("</div")


@pytest.mark.parametrize(
    "cell",
    [
        None,
        {"cell_type": "code", "source": [1]},
        {"cell_type": "code", "outputs": [{"output_type": "x", "data": 3}]},
        {"cell_type": "markdown", "attachments": [1]},
    ],
)
def test_a_damaged_cell_does_not_affect_other_cells(cell):
    page = render_cells({"cells": [cell, {"cell_type": "markdown", "source": "*fine*"}]})
    assert "damaged" in page and "<em>fine</em>" in page and "damaged" in render_cells(cell)


@pytest.mark.parametrize(
    "path", sorted(NOTEBOOKS_DIRECTORY.glob("*.ipynb")), ids=lambda path: path.stem
)
def test_every_formula_in_the_course_is_converted(path):
    page = render_page(json.loads(path.read_bytes()), path.stem, {"a.py": "module_source"}).decode()
    assert "<math" in page and "module_source" in page and "damaged" not in page
    assert not re.search(r"<code>[^<]*\\[a-z]{2}|\$", re.sub(r"(?s)<pre>.*?</pre>", "", page))
