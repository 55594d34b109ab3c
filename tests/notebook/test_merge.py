"""Three-way merges of modules and notebooks keep all of the student's edits."""

import json

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cs231n.notebook.merge_notebook import merge_notebook
from cs231n.notebook.merge_text import merge_text
from tests.helpers.notebook_builders import (
    build_cell,
    build_function,
    build_module,
    build_notebook,
    get_cell_sources,
)

ACTIONS = st.sampled_from(["insert", "replace", "add", "copy", "move", "delete", "remove_id"])
EDITS = st.lists(st.tuples(ACTIONS, st.integers(0, 5), st.integers(0, 3)), max_size=8)


def test_functions_that_both_sides_append_are_all_kept():
    student = build_module(
        build_function("f", body="return 1"), build_function("helper", body="return 2")
    )
    course = build_module(build_function("f"), build_function("g"))
    expected = build_module(student, build_function("g"))
    assert merge_text(build_function("f"), student, course, is_code=True) == (expected, True)


@pytest.mark.parametrize(
    ("base", "student", "course"),
    [
        ("if a:\n  b\n  c\n", "if a:\n  b\n  student\n", "if a:\n    b\n    c\n"),
        ("if a:\n  b\n  c\n", "if a:\n  b\n", "if a:\n  c\n"),  # The result would not compile.
        ("def f():\n  a\n", "def f():\n  a\n  student\n", "def g():\n  a\n"),
        (
            "a\n",
            build_module("a\n", build_function("g", body="student")),
            build_module("a\n", build_function("g")),
        ),
        ("import a\nb\n", "import a, student\nb\n", "import a, c\nb\nc.d\n"),
    ],
)
def test_code_is_unchanged_if_the_merge_would_break_it(base, student, course):
    assert merge_text(base, student, course, is_code=True) == (student, False)


@pytest.mark.parametrize("has_metadata_id", [True, False], ids=["colab", "no_ids"])
def test_cells_are_matched_without_a_top_level_id(has_metadata_id):
    text_cell = build_cell("a", "Old text")
    base = build_notebook(text_cell, build_cell("b", build_function("k", "Typo."), "code"))
    course = build_notebook(
        build_cell("a", "Text"),
        build_cell("b", build_function("k"), "code"),
        build_cell("c", "New"),
    )
    solution_cell = build_cell("b", build_function("k", "Typo.", "return 2"), "code")
    student_cells = [text_cell, solution_cell, build_cell("added", "Note")]
    for cell in student_cells:
        cell_id = cell.pop("id")
        cell["metadata"] = {"id": cell_id} if has_metadata_id else {}
    student = build_notebook(*student_cells, minor_version=0)
    merged, is_complete = merge_notebook(base, student, course)
    assert is_complete
    assert get_cell_sources(merged) == ["Text", build_function("k", body="return 2"), "Note", "New"]
    nbformat.validate(json.loads(merged))


@pytest.mark.parametrize(
    ("student", "course", "expected"),
    [("abxc", "cab", "cabx"), ("cab", "abnc", "cabn"), ("ac", "abc", "ac"), ("abxc", "ac", "axc")],
)
def test_moved_added_and_deleted_cells_are_merged(student, course, expected):
    notebooks = [
        build_notebook(*(build_cell(letter, letter) for letter in letters))
        for letters in ("abc", student, course)
    ]
    assert get_cell_sources(merge_notebook(*notebooks)[0]) == list(expected)


def apply_edits(cells, edits, author):
    """Return an edited copy of `cells`. Each added line starts with `author`."""
    cells = [dict(cell) for cell in cells]
    for number, (action, cell_index, line_index) in enumerate(edits):
        cell_index, line = cell_index % len(cells), f"{author}{number} = 0"
        lines = cells[cell_index]["source"].split("\n")
        if action in ("insert", "replace"):
            lines[line_index : line_index + (action == "replace")] = [line]
            cells[cell_index]["source"] = "\n".join(lines)
        elif action == "add":
            cells.insert(cell_index, build_cell(f"{author}{number}", line, "code"))
        elif action == "copy":
            cells.append(dict(cells[cell_index]))
        elif action == "move":
            cells.insert(line_index, cells.pop(cell_index))
        elif action == "delete" and len(cells) > 1:
            del cells[cell_index]
        elif action == "remove_id":
            cells[cell_index].pop("id", None)
    return cells


def list_student_lines(text):
    return sorted(line for line in text.split("\n") if line.startswith("student"))


@settings(max_examples=150)
@given(EDITS, EDITS, st.sampled_from(["code", "markdown"]))
def test_no_student_line_is_lost(student_edits, course_edits, cell_type):
    base = [build_cell(name, f"{name} = 1\n\nsame = 1\nend = 1", cell_type) for name in "abc"]
    student = apply_edits(base, student_edits, "student")
    versions = [base, student, apply_edits(base, course_edits, "course")]
    texts = ["\n".join(cell["source"] for cell in cells) for cells in versions]
    merged_notebook = merge_notebook(*(build_notebook(*cells) for cells in versions))[0]
    expected = list_student_lines(texts[1])
    assert list_student_lines("\n".join(get_cell_sources(merged_notebook))) == expected
    assert list_student_lines(merge_text(*texts, is_code=True)[0]) == expected
