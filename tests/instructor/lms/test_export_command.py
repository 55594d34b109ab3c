"""`cs231n export`, on a graded directory of format 2, which does not store upload file names."""

import io
import json
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from cs231n.cli import main


@pytest.fixture(autouse=True)
def graded_directory(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[2] / "released" / "format2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def set_submissions_path(path):
    with closing(sqlite3.connect("graded/marks.db")) as database, database:
        query = "UPDATE runs SET settings = json_set(settings, '$.source', ?)"
        database.execute(query, [str(Path(path).resolve())])


def export_feedback(name):
    assert main(["export", "graded", "gradebook.csv"]) == 0
    with zipfile.ZipFile("graded/feedback.zip") as archive:
        return archive.read(name)


def test_upload_with_an_unknown_file_name_gets_a_zip(capsys):
    with zipfile.ZipFile(io.BytesIO(export_feedback("ada_31_500_feedback.zip"))) as archive:
        assert archive.read("feedback.html") == Path("graded/feedback/ada_31.html").read_bytes()
    assert "file names of these uploads are not stored" in capsys.readouterr().out


def test_file_names_are_recovered_from_the_submissions():
    set_submissions_path("in")
    Path("in/ada_31_500_submission.zip").rename("in/ada_31_500_svm.ipynb")
    (cell,) = json.loads(export_feedback("ada_31_500_feedback.ipynb"))["cells"]
    text, *images = (output["data"] for output in cell["outputs"])
    assert "Found a typo." in text["text/plain"] and "image/png" in images[0]


@pytest.mark.parametrize(
    "output_path",
    [
        "gradebook.csv",
        "graded/feedback.zip",
        "graded/Feedback.ZIP",
        "graded/records/../marks.csv",
        "graded/feedback/ada_31.html",
        "graded/records/similar.json",
        "graded/marks-format-2.db",
        "in/ada_31_500_submission.zip",
    ],
)
def test_no_input_or_output_is_overwritten(output_path, capsys):
    set_submissions_path("in")
    assert main(["export", "graded", "gradebook.csv", "--out", output_path]) == 2
    assert "would overwrite" in capsys.readouterr().err


@pytest.mark.parametrize("output_path", ["graded/grades.csv", "graded/feedback.zip"])
def test_download_at_an_output_path_is_not_overwritten(output_path):
    expected = Path("gradebook.csv").read_bytes()
    download = Path("gradebook.csv").replace(output_path)
    assert main(["export", "graded", str(download)]) == 2 and download.read_bytes() == expected
