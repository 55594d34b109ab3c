"""The HTML previews of answer documents."""

import pytest

from cs231n.instructor.web.documents import render_preview
from tests.helpers.sample_documents import create_pdf


@pytest.mark.parametrize(
    ("suffix", "content", "expected"),
    [
        (".txt", b"<script>", "&lt;script&gt;"),
        (".txt", "café".encode("utf-16"), "café"),
        (".txt", "café".encode("cp1252"), "café"),
        (".md", b"$x$ <script>", "<math"),
        (".html", b"<title>Ada</title><script>x</script><img src=/a onerror=x><b>B", "<img><b>B"),
        (".heic", b"\xff\xd8\xff", '<img src="URL"'),
        (".jpg", b"\0\0\0\x18ftypheic", "Download"),
        (".docx", b"PK", "Download"),
        (".pdf", b"%PDF damaged", "Download"),
    ],
)
def test_preview_has_the_content_but_no_script_or_title(suffix, content, expected):
    preview = render_preview(content, suffix, "URL")
    assert expected in preview and "<script" not in preview and "Ada" not in preview


def test_pdf_is_previewed_as_images():
    assert 'alt="Page 1 of 1"' in render_preview(create_pdf("Answer", "Ada"), ".pdf", "URL")
