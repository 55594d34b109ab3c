"""Selecting the file to grade among copies and helper modules."""

import subprocess
import sys
from pathlib import PurePosixPath

import pytest

from cs231n.instructor.submissions.archives import SubmittedFile
from cs231n.instructor.submissions.file_matching import get_blank_files, match_files


def match_contents(toy_registry, files):
    return match_files(
        toy_registry,
        [SubmittedFile(PurePosixPath(path), text, (0, 0)) for path, text in files.items()],
    )


@pytest.mark.parametrize("directory", ["", "cs231n/classifiers/"])
@pytest.mark.parametrize(
    "copy", [" (conflicted copy 2026-10-01)", "-2026-10-11", "-LAPTOP-2", " - Copy (2)", "_old"]
)
def test_exact_name_is_preferred_to_a_copy(toy_registry, directory, copy):
    current, stale = (
        get_blank_files(toy_registry)["distances.py"] + comment
        for comment in (b"# current", b"# stale")
    )
    files = match_contents(
        toy_registry, {f"{directory}distances.py": current, f"{directory}distances{copy}.py": stale}
    )
    assert files.selected["distances.py"] == current and "distances.py" in files.ambiguities


def test_module_with_only_an_import_is_matched_by_its_path(toy_registry):
    files = {"gaps.py": b"from .mine import *", "mine.py": b"def gap_by_loop(): ..."}
    result = match_contents(
        toy_registry, {f"classifiers/{name}": text for name, text in files.items()}
    )
    assert result.selected["gaps.py"] == files["gaps.py"] and "mine.py" in result.helpers


def test_edited_copy_of_a_provided_module_is_selected(toy_registry):
    blank = get_blank_files(toy_registry)["tallies.py"]
    own = blank + b"\ndef half(x): return x / 2"
    for files in (
        {"a/classifiers/tallies.py": own, "b/classifiers/tallies.py": blank},
        {"tallies.py": blank, "tallies-1.py": own, "old/tallies (2).py": b"print('my plots')"},
        {"classifiers/tallies.py": own, "classifiers/tallies (1).py": blank + b"# stray"},
    ):
        assert match_contents(toy_registry, files).helpers == {"tallies.py": own}


def test_import_loads_no_lesson():
    script = "import sys, cs231n.instructor.submissions.file_matching; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not [name for name in modules if name.startswith("cs231n.lessons.")]
