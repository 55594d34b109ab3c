"""A registry discovers the lessons under its course root, and only those."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from tests.helpers.handouts import replace_in_file, run_course_subprocess, run_cs231n
from tests.helpers.toy_submissions import TOY_COURSE_DIRECTORY, write_config


def test_two_courses_are_independent_in_one_process(registry, toy_registry):
    assert list(toy_registry.lessons) == ["neighbours", "outliers"]
    assert registry.lessons.keys().isdisjoint(toy_registry.lessons)
    assert "voting" in toy_registry.reference_source.modules
    assert "voting" not in registry.reference_source.modules


def test_unpickling_returns_the_loaded_registry(registry, toy_registry):
    assert pickle.loads(pickle.dumps([registry, toy_registry])) == [registry, toy_registry]


def test_default_course_is_pickled_without_its_path(registry):
    """A worker on another machine has the package at a different path."""
    assert registry.__reduce__()[1] == (Path(),)


def test_importing_the_engine_loads_no_lesson():
    script = (
        "import sys, cs231n.instructor.lab, cs231n.instructor.grade_class\n"
        "print([name for name in sys.modules if name.startswith('cs231n.lessons.')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_uses_is_made_transitive(toy_registry):
    declared = {entry.name: entry.uses for entry in toy_registry.lessons["neighbours"].exercises}
    assert declared["predict"] == ["votes"]
    assert toy_registry.public_answer_key["predict"].uses == ["squared_distances", "votes"]


def test_import_error_quotes_the_entry(toy_copy):
    replace_in_file(toy_copy / "cs231n/lessons/outliers/lesson.py", "same_as=", "sameas=")
    result = run_course_subprocess(toy_copy, "release", "out")
    assert result.returncode == 2 and "Traceback" not in result.stderr
    assert all(text in result.stderr for text in ("outliers/lesson.py", "gap_by_loop", "sameas"))


@pytest.mark.slow
def test_a_notebook_without_a_package_is_a_lesson(master_copy):
    text = (TOY_COURSE_DIRECTORY / "notebooks/outliers.ipynb").read_text()
    notebook = nbformat.reads(text.replace("2a", "99a").replace("outliers", "Essay"), 4)
    notebook.cells = [cell for cell in notebook.cells if cell.id != "check"]
    nbformat.write(notebook, path := master_copy / "notebooks/Essay.ipynb")
    assert run_cs231n("refresh", "Essay", cwd=master_copy).returncode == 0
    assert nbformat.read(path, 4).cells[-1].outputs

    write_config(master_copy, 'notebooks = ["essay"]')
    assert run_cs231n("release", "out", cwd=master_copy).returncode == 0
    assert json.loads((master_copy / "out/handout.json").read_text())["items"] == ["q99a"]
    assert "question 99a in Essay.ipynb" in run_cs231n("submit", cwd=master_copy / "out").stdout
