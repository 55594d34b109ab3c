"""On a full disk, `release` and `gradescope` leave nothing behind, and can be run again."""

import errno
import shutil
import zipfile
from pathlib import Path

import pytest

from cs231n._support.errors import CourseError
from cs231n.instructor.lms.gradescope import build_autograder
from cs231n.instructor.release.builder import release_handout


def inject_enospc(patch, owner, function_name, failing_call):
    """Raise ENOSPC after call number `failing_call` to the function has written its output."""
    function, call_count = getattr(owner, function_name), 0

    def call_then_fail(*args, **kwargs):
        nonlocal call_count
        result = function(*args, **kwargs)
        call_count += 1
        if call_count == failing_call:
            raise OSError(errno.ENOSPC, "No space left on device")
        return result

    patch.setattr(owner, function_name, call_then_fail)


@pytest.mark.parametrize(
    "owner, function_name, failing_call, directory_exists",
    [(zipfile.ZipFile, "write", 5, False), (shutil, "move", 4, True)],
)
def test_failed_release_can_be_rerun(
    toy_registry,
    toy_config,
    owner,
    function_name,
    failing_call,
    directory_exists,
    tmp_path,
    monkeypatch,
):
    output_directory = tmp_path / "handout"
    if directory_exists:
        output_directory.mkdir()
    with monkeypatch.context() as patch, pytest.raises(CourseError, match="Free some space"):
        inject_enospc(patch, owner, function_name, failing_call)
        release_handout(toy_registry, output_directory, toy_config, "digits")
    assert list(tmp_path.rglob("*")) == [output_directory] * directory_exists

    with zipfile.ZipFile(
        release_handout(toy_registry, output_directory, toy_config, "digits")
    ) as archive:
        assert archive.read("handout/README.md") == (output_directory / "README.md").read_bytes()


def test_failed_autograder_build_leaves_no_file(toy_registry, toy_config, tmp_path, monkeypatch):
    inject_enospc(monkeypatch, Path, "write_bytes", 1)
    with pytest.raises(CourseError, match="Free some space"):
        build_autograder(toy_registry, tmp_path / "autograder.zip", toy_config, "digits")
    assert list(tmp_path.iterdir()) == []
