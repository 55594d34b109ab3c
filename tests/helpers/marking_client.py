"""Use the marking app over HTTP, by submitting the forms on its pages as a browser would."""

import json
import os
import socket
import subprocess

import requests
from bs4 import BeautifulSoup

from tests.helpers.handouts import build_course_command
from tests.helpers.servers import wait_for_server

TOKEN = "test"


class MarkingClient:
    def __init__(self, graded_directory, course_root):
        self.graded_directory, self.course_root = graded_directory, course_root
        self.session = requests.Session()
        self.session.headers["Authorization"] = f"token {TOKEN}"
        self.session.trust_env = False

    def start_server(self):
        log_path = self.course_root / "server.log"
        environment = os.environ | {"JUPYTER_TOKEN": TOKEN}
        environment["JUPYTER_CONFIG_DIR"] = str(self.course_root / "jupyter")
        # Servers of concurrent tests would compete for the default port.
        with socket.create_server(("127.0.0.1", 0)) as free_socket:
            port = free_socket.getsockname()[1]
        command = build_course_command(
            self.course_root, "mark", self.graded_directory, "--no-browser", "--port", port
        )
        with log_path.open("w") as log:
            self.server = subprocess.Popen(
                command, cwd=self.course_root, env=environment, stdout=log, stderr=log
            )
        self.url = wait_for_server(self.server, log_path)

    def kill_server(self):
        self.server.kill()
        self.server.wait()

    def get_page(self, path):
        response = self.session.get(f"{self.url}{path}", timeout=60)
        response.raise_for_status()
        return BeautifulSoup(response.text, "html.parser")

    def get_student_page(self, name):
        return self.get_page(self.get_page("/desk/report").find("a", string=name)["href"])

    def submit_form(self, form, button=None, **values):
        """Post the form's data attributes, its fields with `values`, and `button`'s data."""
        request = {
            name.removeprefix("data-"): value
            for name, value in form.attrs.items()
            if name.startswith("data-")
        }
        request |= {field["name"]: field.get("value", "") for field in form.select("input[name]")}
        request |= {field["name"]: field.text for field in form.select("textarea")}
        request |= {
            field["name"]: field.select_one("[selected]")["value"]
            for field in form.select("select")
        }
        request |= values
        if button:
            request |= json.loads(form.find("button", string=button)["data-changes"])
        url = f"{self.url}/desk/api/{request['action']}"
        response = self.session.post(url, json=request, timeout=60)
        assert response.ok, response.text
