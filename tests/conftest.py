"""Settings and fixtures for all tests. The courses' fixtures are in helpers/."""

import contextlib

import pytest
from hypothesis import settings

from cs231n._support.paths import ROOT_DIRECTORY
from cs231n.data_utils import load_splits
from cs231n.datasets.catalog import find_dataset
from tests.helpers.chromium import launch_chromium

pytest_plugins = ["tests.helpers.fixtures", "tests.helpers.toy_fixtures"]

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def use_empty_working_directory(tmp_path_factory):
    """Commands prefer the assignment.toml of the working directory to that of their course."""
    with contextlib.chdir(tmp_path_factory.mktemp("cwd")):
        yield


@pytest.fixture(scope="session")
def digits():
    return load_splits("digits", dtype="float64")


@pytest.fixture(scope="module")
def cifar10():
    if not find_dataset("cifar10"):
        pytest.skip("CIFAR-10 is not on disk: run `cs231n fetch`")
    return load_splits("cifar10", num_test=10_000)


@pytest.fixture
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture
def page(browser, request):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    yield page
    page.screenshot(path=ROOT_DIRECTORY / "build" / "screenshots" / f"{request.node.name}-end.png")
