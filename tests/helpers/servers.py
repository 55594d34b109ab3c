"""Wait for a Jupyter server that a test or a benchmark has started."""

import re
import socket
import time


def wait_for_server(process, log_path):
    """Return the server's URL. Jupyter logs the URL before it accepts connections."""
    while True:
        assert process.poll() is None, log_path.read_text()
        if match := re.search(r"http://127\.0\.0\.1:(\d+)(?=/)", log_path.read_text()):
            with socket.socket() as connection:
                if connection.connect_ex(("127.0.0.1", int(match[1]))) == 0:
                    return match[0]
        time.sleep(0.02)
