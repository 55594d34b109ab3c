"""Control Firefox through WebDriver BiDi. Playwright supports only its own Firefox build."""

import json
import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager

import websocket

OFFLINE_PREFERENCES = {
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
}


@contextmanager
def start_firefox(profile_directory):
    """Yield a function that sends a BiDi command, and returns its result."""
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    assert executable, "Install Firefox, and put it on the PATH."
    profile_directory.mkdir()
    lines = (
        f'user_pref("{name}", {json.dumps(value)});\n'
        for name, value in OFFLINE_PREFERENCES.items()
    )
    (profile_directory / "user.js").write_text("".join(lines))
    command = [executable, "--headless", "--offline", "--remote-debugging-port=0"]
    with subprocess.Popen(
        [*command, "--profile", profile_directory],
        env=os.environ | {"HOME": str(profile_directory)},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            matches = (re.search(r"ws://127\.0\.0\.1:\d+", line) for line in process.stderr)
            url = f"{next(filter(None, matches))[0]}/session"
            options = {"timeout": 60, "suppress_origin": True, "http_no_proxy": ["127.0.0.1"]}
            with closing(websocket.create_connection(url, **options)) as connection:

                def send_command(method, **parameters):
                    connection.send(json.dumps({"id": 1, "method": method, "params": parameters}))
                    response = json.loads(connection.recv())
                    assert response["type"] == "success", response
                    return response["result"]

                send_command("session.new", capabilities={})
                yield send_command
        finally:
            process.terminate()
