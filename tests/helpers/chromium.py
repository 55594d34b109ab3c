"""Launch the system's Chromium through Playwright."""

import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def launch_chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium_path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium_path, "Install Chromium, and put it on the PATH."
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=chromium_path) as chromium,
    ):
        yield chromium
