"""Run `cs231n` commands, and edit a handout as a student does."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

from cs231n.cli import main
from cs231n.notebook.parsing import ANSWER_PLACEHOLDER

SOLUTION_PATTERN = re.compile(r"### BEGIN SOLUTION\n *(.*?)\n *### END SOLUTION", re.DOTALL)
COURSE_MAIN_SCRIPT = """
import pathlib, sys
from cs231n.cli import main
sys.exit(main(sys.argv[2:], pathlib.Path(sys.argv[1])))
"""


def run_cs231n(*arguments, cwd=None, python=sys.executable, **environment):
    """Run `python -m cs231n`, which uses the handout or master in `cwd` if there is one."""
    return _run_process([python, "-m", "cs231n", *map(str, arguments)], cwd, environment)


def build_course_command(course_root, *arguments):
    """Return the command line that runs the checkout's package on the course at `course_root`."""
    return [sys.executable, "-P", "-c", COURSE_MAIN_SCRIPT, str(course_root), *map(str, arguments)]


def run_course_subprocess(course_root, *arguments, cwd=None, **environment):
    """Run an instructor's command on the course at `course_root`, by default in that directory."""
    command = build_course_command(course_root, *arguments)
    return _run_process(command, cwd or course_root, _build_environment(course_root) | environment)


def run_course_command(course_root, *arguments):
    """Like `run_course_subprocess`, but in this process and its working directory.

    Return the exit code. A variable that is already set in the environment is not overridden.
    """
    with patch.dict(os.environ, _build_environment(course_root) | os.environ):
        return main(list(map(str, arguments)), course_root)


def get_check_statuses(handout_directory, **options):
    """Return the status of each exercise, from `cs231n check`."""
    report = json.loads(run_cs231n("check", "--json", cwd=handout_directory, **options).stdout)
    return {name: result["status"] for name, result in report.items()}


def fill_stubs(blank_source, master_source):
    """Replace each stub in `blank_source` with the corresponding solution in `master_source`."""
    solutions = iter(SOLUTION_PATTERN.findall(master_source))
    return re.sub(
        r"raise NotImplementedError$", lambda _: next(solutions), blank_source, flags=re.MULTILINE
    )


def solve_handout(registry, handout_directory):
    """Fill in the reference solutions and an answer to each question. Return the directory."""
    for path in handout_directory.glob("cs231n/classifiers/*.py"):
        master_source = registry.resolve_path(f"cs231n/classifiers/{path.name}").read_text("utf-8")
        path.write_text(fill_stubs(path.read_text("utf-8"), master_source), "utf-8")
    for path in handout_directory.glob("notebooks/*.ipynb"):
        notebook = json.loads(path.read_bytes())
        master = json.loads(registry.get_notebook_path(path.stem).read_bytes())
        for cell, master_cell in zip(notebook["cells"], master["cells"], strict=True):
            source = fill_stubs("".join(cell["source"]), "".join(master_cell["source"]))
            cell["source"] = source.replace(ANSWER_PLACEHOLDER, f"My {cell['id']} is $x^2$.")
        path.write_text(json.dumps(notebook), "utf-8")
    return handout_directory


def replace_in_file(path, old, new):
    """Replace every occurrence of `old`, of which there must be at least one."""
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def read_all_text(directory):
    """Concatenate all files under `directory`, and the decoded cells of each notebook."""
    texts = []
    for path in directory.rglob("*"):
        if path.is_file() and path.suffix != ".pyc":
            text = path.read_text("utf-8")
            cells = json.loads(text)["cells"] if path.suffix == ".ipynb" else []
            texts += [text, *("".join(cell["source"]) for cell in cells)]
    return "\n".join(texts)


def _build_environment(course_root):
    """Hide progress bars, and any data sets that have been downloaded into the checkout."""
    return {"TQDM_DISABLE": "1", "CS231N_DATA": str(Path(course_root, "datasets"))}


def _run_process(command, cwd, environment):
    return subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
