"""The submitted copy of a notebook includes its linked images, and fits the size limit."""

import base64
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cs231n._support.storage import write_files
from cs231n.notebook.upload_copy import drop_outputs, embed_images, encode_compact_json
from tests.helpers.notebook_builders import build_cell, build_output_cell


@pytest.mark.parametrize(
    ("template", "link"),
    [
        ("See ![a sketch]({}), or (not).", "my%20art/a(1).png"),
        ("![]({} 'title')", "my art/a(1).png"),
        ('![](<{}> "title")', "my art/a(1).png"),
        ('<IMG width=9 src="{}">', "./my art/a(1).png"),
        ("<img src={} />", "my%20art/a(1).png"),
        ("![a][1]\n\n[1]: {}", "my%20art/a(1).png"),
    ],
)
def test_linked_images_are_attached(tmp_path, template, link):
    write_files({"my art/a(1).png": b"image"}, tmp_path)
    cell = build_cell("a", template.format(link))
    assert embed_images({"cells": [cell]}, tmp_path) == []
    ((name, mime_bundle),) = cell["attachments"].items()
    assert cell["source"] == template.format(f"attachment:{name}")
    assert base64.b64decode(mime_bundle["image/png"]) == b"image"


def test_other_links_are_unchanged_and_broken_links_are_returned(tmp_path):
    (tmp_path / "notes.txt").write_text("not an image")
    valid_links = ["https://a.invalid/a.png", "data:image/png;base64,AA", "attachment:a.png"]
    broken_links = ["missing.png", "attachment:b.png", "notes.txt"]
    source = " ".join(f"![]({link})" for link in valid_links + broken_links) + " `![](code.png)`"
    cell = build_cell("a", source, attachments={"a.png": {}})
    notebook = {"cells": [deepcopy(cell)]}
    assert embed_images(notebook, tmp_path) == broken_links and notebook["cells"] == [cell]


@given(st.lists(st.integers(0, 3000), max_size=8), st.integers(2000, 12_000))
def test_outputs_are_dropped_only_if_the_notebook_is_too_large(output_sizes, max_bytes):
    notebook = {"cells": [build_output_cell(size) for size in output_sizes]}
    is_too_large = len(encode_compact_json(notebook)) > max_bytes
    assert bool(drop_outputs({"a": notebook}, max_bytes)) == is_too_large
    assert len(encode_compact_json(notebook)) <= max_bytes
