"""A solution can be in a notebook's attachments and metadata, as well as in its cells."""

import nbformat
import pytest

from tests.helpers.handouts import read_all_text, run_course_command


@pytest.fixture
def notebook(toy_copy):
    return nbformat.read(toy_copy / "notebooks/neighbours.ipynb", 4)


def release_notebook(course_root, notebook):
    nbformat.write(notebook, course_root / "notebooks/neighbours.ipynb")
    return run_course_command(course_root, "release", course_root / "out")


def test_metadata_and_unlinked_attachments_are_removed(toy_copy, notebook):
    question, answer = (cell for cell in notebook.cells if cell.id.endswith("-q1a"))
    answer.source = answer.source.replace("*Rubric", "![](attachment:a.png)\n*Rubric")
    question.source += " ![](attachment:a%20b.png)"
    answer.attachments = {"a.png": {"image/png": "SECRET"}}
    question.attachments = {"a b.png": {"image/png": "SHOWN"}, "a": {"image/png": "SECRET"}}
    answer.metadata.draft = notebook.metadata.kernelspec.display_name = "SECRET"
    notebook.metadata.widgets = notebook.metadata.language_info.state = {"a": "SECRET"}
    assert release_notebook(toy_copy, notebook) == 0
    text = read_all_text(toy_copy / "out")
    assert "SHOWN" in text and "SECRET" not in text


def test_image_outside_the_markers_of_an_answer_is_rejected(toy_copy, notebook, capsys):
    _, answer = (cell for cell in notebook.cells if cell.id.endswith("-q1a"))
    answer.source += "\n![](attachment:a.png)"
    assert release_notebook(toy_copy, notebook) == 2
    assert "between the solution markers" in capsys.readouterr().err
