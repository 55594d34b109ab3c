"""Start JupyterLab, and operate its user interface through Playwright."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

from playwright.sync_api import expect

from cs231n._support.paths import ROOT_DIRECTORY
from tests.helpers.servers import wait_for_server

MAX_RUN_ATTEMPTS = 10
SCREENSHOT_DIRECTORY = ROOT_DIRECTORY / "build" / "screenshots"
OFFLINE_CONFIG = [
    'c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"',
    'c.LabApp.extension_manager = "readonly"',
    "c.LabApp.news_url = None",
    "c.LabApp.open_browser = False",
    "c.ServerApp.allow_root = True",
    'c.ServerApp.ip = "127.0.0.1"',
    'c.IdentityProvider.token = "test"',
]
USER_SETTINGS = {
    "apputils-extension/themes": '{"adaptive-theme": true}',
    "apputils-extension/notification": '{"fetchNews": "false"}',
    "notebook-extension/tracker": '{"windowingMode": "none"}',
}

expect.set_options(timeout=60_000)


@contextmanager
def run_jupyterlab(arguments, working_directory, config_directory):
    """Run `python *arguments`, which starts JupyterLab, and yield the server's URL."""
    config_directory.mkdir()
    (config_directory / "jupyter_lab_config.py").write_text("\n".join(OFFLINE_CONFIG))
    for name, content in USER_SETTINGS.items():
        path = config_directory / "lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    environment = os.environ | {
        "JUPYTER_CONFIG_DIR": str(config_directory),
        "TQDM_DISABLE": "",
        "JUPYTER_TOKEN": "test",
        "JUPYTERLAB_WORKSPACES_DIR": str(config_directory / "workspaces"),
    }
    log_path = config_directory / "log"
    with log_path.open("w") as log:
        options = {
            "cwd": working_directory,
            "env": environment,
            "stdin": subprocess.DEVNULL,
            "stderr": log,
        }
        process = subprocess.Popen([sys.executable, *arguments], start_new_session=True, **options)
    try:
        yield wait_for_server(process, log_path)
    finally:
        os.killpg(process.pid, signal.SIGINT)
        process.wait(30)


class JupyterLabPage:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.document = page.locator(".jp-MainAreaWidget:visible")

    def open_document(self, path):
        self.page.goto(f"{self.url}/lab/tree/{path}?token=test&reset")
        self.wait_until_idle()

    def wait_until_idle(self):
        expect(self.page.locator("#jp-main-statusbar")).to_contain_text("| Idle")

    def find_cell(self, text):
        return self.document.locator(".jp-CodeCell").filter(has_text=text).first

    def run_cell(self, text):
        """Run the cell that contains `text`, and return its output area."""
        prompt = self.find_cell(text).locator(".jp-InputPrompt")
        previous_prompt = prompt.inner_text()
        # JupyterLab ignores the shortcut while a kernel connects, even if its status reads "Idle".
        for _ in range(MAX_RUN_ATTEMPTS):
            prompt.click()
            self.page.keyboard.press("Control+Enter")
            with suppress(AssertionError):
                expect(prompt).not_to_have_text(previous_prompt, timeout=5000)
                break
        expect(prompt).not_to_have_text(re.compile(rf"\*|^{re.escape(previous_prompt)}$|^\[ \]:$"))
        return self.find_cell(text).locator(".jp-OutputArea")

    def select_menu_item(self, title, item):
        self.page.get_by_role("menuitem", name=title, exact=True).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()

    def save_document(self):
        self.page.keyboard.press("Control+s")
        expect(self.page.locator(".lm-TabBar-tab.jp-mod-current.jp-mod-dirty")).to_have_count(0)


def save_screenshots(page, name, target=None):
    """Save a screenshot in each theme for manual review, with `target` scrolled into view."""
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        if page.locator("body[data-jp-theme-light]").count():
            expect(page.locator("body")).to_have_attribute(
                "data-jp-theme-light", str(theme == "light").lower()
            )
            expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        if target:
            target.evaluate("element => element.scrollIntoView({block: 'center'})")
        page.screenshot(path=SCREENSHOT_DIRECTORY / f"{name}-{theme}.png")
