"""`submit` packs the saved files, warns about omissions, and writes only what `grade` can read."""

import base64
import json
import shutil
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest

from cs231n._support.paths import ROOT_DIRECTORY
from cs231n._support.storage import write_files
from cs231n.cli import main
from cs231n.handout.packing import MAX_SUBMISSION_BYTES
from cs231n.instructor.submissions.archives import list_directory, read_files
from cs231n.instructor.submissions.file_matching import match_files
from tests.helpers.handouts import run_cs231n
from tests.helpers.notebook_builders import build_cell, build_output_cell

UNIMPORTABLE_FILE = "voting (conflicted copy 2026-10-01).py"
KERNEL_SCRIPT = """
import json, sys
from IPython import InteractiveShell
from cs231n.checks import start, submit
shell = InteractiveShell.instance(user_ns=globals(), ipython_dir=sys.argv[1])
start("neighbours")
with open(sys.argv[2], "rb") as master:
    for cell in json.load(master)["cells"]:
        if cell["cell_type"] == "code" and "SOLUTION" in "".join(cell["source"]):
            shell.run_cell("".join(cell["source"]))
shell.run_cell("submit()")
"""


@pytest.fixture(scope="module")
def submission(toy_released_handout, tmp_path_factory):
    """A submission with linked images, an oversized output, a helper and unimportable modules."""
    directory = tmp_path_factory.mktemp("submit")
    handout = shutil.copytree(toy_released_handout, directory / "my wörk")
    notebook_path, classifiers = (
        handout / "notebooks/neighbours.ipynb",
        handout / "cs231n/classifiers",
    )
    notebook = json.loads(notebook_path.read_bytes())
    notebook["cells"] += [
        build_cell("images", "![](sketch.png) ![](missing.png)"),
        build_output_cell(MAX_SUBMISSION_BYTES),
    ]
    notebook_content = json.dumps(notebook).encode()
    helper_content = (classifiers / "tallies.py").read_bytes() + b"\ndef halve(x): return x / 2\n"
    write_files(
        {notebook_path.name: notebook_content, "sketch.png": b"image"}, notebook_path.parent
    )
    write_files(
        {"tallies.py": helper_content, UNIMPORTABLE_FILE: b"", "nested/tools.py": b""}, classifiers
    )
    stdout = run_cs231n("submit", cwd=handout).stdout
    write_files({"ada.zip": (handout / "submission.zip").read_bytes()}, directory / "uploads")
    return SimpleNamespace(
        stdout=stdout,
        files=read_files(list(list_directory(directory / "uploads"))),
        helper_content=helper_content,
        is_notebook_unchanged=notebook_path.read_bytes() == notebook_content,
    )


@pytest.fixture(scope="module")
def kernel_submission(toy_registry, toy_released_handout, tmp_path_factory):
    """A submission from a kernel that has run the solutions, which are not in the saved file."""
    directory = tmp_path_factory.mktemp("kernel-submit")
    handout = shutil.copytree(toy_released_handout, directory / "my wörk")
    master_path = toy_registry.get_notebook_path("neighbours")
    command = [sys.executable, "-E", "-c", KERNEL_SCRIPT, directory, master_path]
    stdout = subprocess.check_output(command, cwd=handout, text=True)
    summary, _, save_state = stdout.partition("The zip has neighbours.ipynb")
    with zipfile.ZipFile(handout / "submission.zip") as archive:
        page = archive.read("html/neighbours.html").decode()
    return SimpleNamespace(handout=handout, summary=summary, save_state=save_state, page=page)


def test_each_omission_is_reported(submission):
    for expected in (
        "links to missing.png",
        "output of notebooks/neighbours",
        f"{UNIMPORTABLE_FILE} is left out",
        "nested is left out",
        "neighbours.ipynb: no hyperparameters",
    ):
        assert expected in submission.stdout
    assert "without an HTML copy" not in submission.stdout


def test_the_saved_notebook_is_not_modified(submission):
    assert submission.is_notebook_unchanged


def test_the_autograder_reads_the_helpers_and_images(toy_registry, submission):
    matches = match_files(toy_registry, submission.files)
    assert matches.helpers["tallies.py"] == submission.helper_content
    assert base64.b64encode(b"image") in matches.selected["neighbours.ipynb"]


def test_an_unimportable_module_is_not_packed(submission):
    assert UNIMPORTABLE_FILE not in {file.path.name for file in submission.files}


def test_an_oversized_submission_is_rejected(toy_blank_handout):
    (toy_blank_handout / "cs231n/classifiers/table.py").write_bytes(b"#" * MAX_SUBMISSION_BYTES)
    result = run_cs231n("submit", cwd=toy_blank_handout)
    assert result.returncode and "table.py" in result.stderr
    assert not (toy_blank_handout / "submission.zip").exists()


def test_the_master_cannot_be_submitted(capsys):
    assert main(["submit"]) == 2 and "contains the solutions" in capsys.readouterr().err
    assert not (ROOT_DIRECTORY / "submission.zip").exists()


def test_a_kernel_checks_the_saved_files_like_the_command(kernel_submission):
    summary = run_cs231n("submit", cwd=kernel_submission.handout).stdout.partition("Wrote")[0]
    assert "Not finished yet" in summary and summary in kernel_submission.summary


def test_a_kernel_lists_the_unsaved_cells(kernel_submission):
    save_state = kernel_submission.save_state
    assert "NOT in the saved file" in save_state and "submit()" not in save_state
    assert "submission.zip" in save_state


def test_the_html_copy_includes_the_modules(kernel_submission):
    assert "classifiers/voting.py" in kernel_submission.page
    assert "<script" not in kernel_submission.page
