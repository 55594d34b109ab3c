"""Fixtures for the toy course, a small course that tests the engine independently of the real one.

The toy course runs in the same process as the real course, from a temporary copy of toy_course/.
"""

import shutil
from functools import partial

import pytest

from cs231n.instructor.authoring.answer_keys import write_public_answer_keys
from cs231n.instructor.authoring.assignment_file import load_assignment_config
from cs231n.instructor.authoring.registry import load_registry
from cs231n.instructor.release.builder import release_handout
from tests.helpers.handouts import run_course_command, solve_handout
from tests.helpers.toy_submissions import TOY_COURSE_DIRECTORY, read_toy_submission


@pytest.fixture(scope="session")
def toy_registry(tmp_path_factory):
    """The toy course, with its answer keys. Tests must not modify its source files."""
    root = shutil.copytree(TOY_COURSE_DIRECTORY, tmp_path_factory.mktemp("toy") / "master")
    registry = load_registry(root)
    write_public_answer_keys(registry, list(registry.lessons))
    return registry


@pytest.fixture(scope="session")
def toy_config(toy_registry):
    return load_assignment_config(toy_registry)


@pytest.fixture(scope="session")
def toy_released_handout(toy_registry, toy_config, tmp_path_factory):
    """A blank handout that is graded on the digits. Tests must not modify it."""
    directory = tmp_path_factory.mktemp("toy_released") / "handout"
    release_handout(toy_registry, directory, toy_config, "digits")
    return directory


@pytest.fixture
def toy_blank_handout(toy_released_handout, tmp_path):
    """A copy that a test may modify. Its path contains a space and a non-ASCII character."""
    return shutil.copytree(toy_released_handout, tmp_path / "my wörk")


@pytest.fixture
def toy_solved_handout(toy_registry, toy_blank_handout):
    return solve_handout(toy_registry, toy_blank_handout)


@pytest.fixture(scope="session")
def toy_submission(toy_registry, toy_released_handout, tmp_path_factory):
    """A submission that earns all automatic points, as {path: text}."""
    directory = tmp_path_factory.mktemp("toy_solved") / "handout"
    shutil.copytree(toy_released_handout, directory)
    return read_toy_submission(solve_handout(toy_registry, directory))


@pytest.fixture
def toy_copy(toy_registry, tmp_path):
    """A course root that a test may modify. It has no releases, and its data set is the digits.

    This process has already imported the toy lessons, so a change to a .py file of the copy takes
    effect only in `run_course_subprocess`.
    """
    ignore = shutil.ignore_patterns("releases")
    shutil.copytree(toy_registry.root, tmp_path, ignore=ignore, dirs_exist_ok=True)
    config_path = tmp_path / "assignment.toml"
    config_path.write_text(f'dataset = "digits"\n{config_path.read_text()}[points]\n')
    return tmp_path


@pytest.fixture(scope="session")
def run_toy_command(toy_registry):
    """Run `cs231n ARGUMENTS` for the toy course in this process, and return the exit code."""
    return partial(run_course_command, toy_registry.root)


@pytest.fixture(scope="session")
def run_toy_grade(run_grade, run_toy_command):
    """Like `run_grade`, for the toy course."""
    return partial(run_grade, run_command=run_toy_command)
