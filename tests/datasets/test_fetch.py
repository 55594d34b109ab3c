import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from cs231n.cli import main
from cs231n.data_utils import load_images
from cs231n.datasets import download, fetch
from tests.helpers.fake_data import archive_cifar, write_cifar, write_mnist


@pytest.fixture
def host(tmp_path, monkeypatch):
    """An HTTP server on loopback that replaces every public mirror.

    Each request consumes one of `faults`, and appends the start of its Range to `offsets`.
    """
    public_directory, requests = tmp_path / "www" / "public", []
    faults, offsets = [], []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            path = Path(self.translate_path(self.path))
            if not path.exists():
                return self.send_error(404)
            fault = faults.pop(0) if faults else None
            if fault == "unavailable":
                return self.send_error(503)
            range_header = self.headers.get("Range", "bytes=0-")
            offsets.append(int(range_header.removeprefix("bytes=").removesuffix("-")))
            start = 0 if fault in ("no ranges", "login page") else offsets[-1]
            content = path.read_bytes()[start:]
            self.send_response(206 if start else 200 if content else 416)
            if fault not in ("no length", "truncated, no length"):
                self.send_header("Content-Length", str(len(content)))
            self.send_header("Content-Type", "text/html" if fault == "login page" else "a/b")
            self.end_headers()
            return self.wfile.write(
                content[:1000] if fault in ("truncated", "truncated, no length") else content
            )

        def log_request(self, *_):
            requests.append(self.path)

    files = {"mnist": list(write_mnist(public_directory).iterdir())}
    files["cifar10"] = [
        archive_cifar(write_cifar(tmp_path, binary), public_directory) for binary in (True, False)
    ]
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(Handler, directory=public_directory.parent)
    ) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        downloads = {
            name: {
                "mirrors": [f"{url}/missing", f"{url}/public"],
                "files": {
                    path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths
                },
            }
            for name, paths in files.items()
        }
        monkeypatch.setattr(fetch, "DOWNLOADS", downloads)
        monkeypatch.setenv("CS231N_DATA", str(tmp_path / "data"))
        monkeypatch.delenv("CS231N_MIRROR", raising=False)
        monkeypatch.delenv("CS231N_MIRROR_ONLY", raising=False)
        monkeypatch.setattr(download, "RETRY_DELAYS", (0, 0))
        monkeypatch.setattr(download, "CHUNK_BYTES", 100)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(
            faults=faults,
            offsets=offsets,
            url=url,
            public_directory=public_directory,
            requests=requests,
            data_directory=tmp_path / "data",
            server=server,
        )
        server.shutdown()


def test_next_mirror_is_tried_after_http_404(host):
    assert main(["fetch"]) == main(["fetch", "mnist"]) == 0
    assert len(load_images("cifar10").train) == 20 and len(load_images("mnist").train) == 4
    assert sorted(path.name for path in host.data_directory.iterdir()) == [
        "cifar-10-batches-bin",
        "mnist",
    ]


def test_installed_dataset_is_not_downloaded_again(host):
    assert main(["fetch", "cifar10", "mnist"]) == 0
    host.requests.clear()
    assert main(["fetch", "cifar10", "mnist"]) == 0
    assert host.requests == []


def test_course_mirror_is_tried_first_for_either_archive(host):
    (host.public_directory / "cifar-10-binary.tar.gz").unlink()
    host.public_directory.rename(host.public_directory.with_name("course"))
    assert main(["fetch", "--mirror", f"{host.url}/course/"]) == 0
    assert all(path.startswith("/course/") for path in host.requests)
    assert len(load_images("cifar10").test) == 4


def test_wrong_checksum_installs_no_dataset(host, capsys):
    for name in list(fetch.DOWNLOADS["mnist"]["files"])[-1:]:
        (host.public_directory / name).write_bytes(b"<html>Sign in to use this network</html>")
    assert main(["fetch", "mnist"]) == 2
    assert "wrong checksum" in capsys.readouterr().err
    assert [path.name for path in host.data_directory.iterdir()] == [".download-mnist"]


def test_connection_error_gives_the_remedy(host, capsys):
    host.server.shutdown()
    host.server.server_close()
    assert main(["fetch"]) == 2
    message = capsys.readouterr().err
    assert (
        "ConnectionError" in message
        and "--mirror" in message
        and str(host.data_directory) in message
    )


@pytest.mark.parametrize(
    ("faults", "offsets"),
    [
        (["truncated"] * 4, [0, 1000, 2000, 3000, 4000]),
        (["truncated, no length"] * 3 + ["no length"], [0, 1000, 2000, 3000]),
        (["no length"], [0]),
        (["unavailable", "truncated", "unavailable"], [0, 1000]),
        (["truncated", "no ranges"], [0, 1000]),
    ],
)
def test_interrupted_download_resumes(host, faults, offsets):
    host.faults += faults
    assert main(["fetch"]) == 0 and host.offsets == offsets
    assert len(load_images("cifar10").train) == 20


@pytest.mark.parametrize("is_corrupt", [False, True])
@pytest.mark.parametrize("fault", ["truncated", "truncated, no length"])
def test_next_run_resumes_the_partial_file(host, fault, is_corrupt):
    host.faults += [fault, "login page", "login page"]
    assert main(["fetch"]) == 2
    (partial_path,) = host.data_directory.rglob("*.part")
    if is_corrupt:
        partial_path.write_bytes(bytes(1000))
    host.offsets.clear()
    assert main(["fetch"]) == 0 and host.offsets == ([1000, 0] if is_corrupt else [1000])


def test_complete_response_with_no_length_and_wrong_checksum_is_discarded(host):
    (path := host.public_directory / "wrong.bin").write_bytes(bytes(500))
    host.faults += ["no length"]
    with pytest.raises(download.DownloadError, match="wrong checksum"):
        download.download_file(
            f"{host.url}/public/{path.name}", "0" * 64, host.data_directory / path.name
        )
    assert list(host.data_directory.iterdir()) == []


def test_mirror_only_never_contacts_a_public_host(host, monkeypatch):
    assert main(["fetch", "--mirror-only"]) == 2 and host.requests == []
    assert main(["fetch", "--mirror", f"{host.url}/course", "--mirror-only"]) == 2
    monkeypatch.setenv("CS231N_MIRROR_ONLY", "1")
    assert main(["fetch", "--mirror", f"{host.url}/course"]) == 2
    assert all(path.startswith("/course/") for path in host.requests)
    assert main(["fetch", "--mirror", f"{host.url}/public"]) == 0
