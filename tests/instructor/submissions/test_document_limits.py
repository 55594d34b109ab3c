"""Answer documents that exceed a limit or are damaged."""

import pytest

from cs231n.instructor.submissions import archives
from tests.helpers.submissions import build_zip


def read_upload(directory, content):
    (directory / "upload.zip").write_bytes(content)
    return archives.read_files(list(archives.list_directory(directory)))


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MAX_DOCUMENT_BYTES", 5), ("MAX_TOTAL_DOCUMENT_BYTES", 10), ("MAX_DOCUMENT_COUNT", 1)],
)
def test_exceeded_limit_omits_only_the_document(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(archives, limit, value)
    files = read_upload(tmp_path, build_zip({"a.png": "too large", "b.txt": "small", "c.py": "x"}))
    assert [(file.content, bool(file.omission_reason)) for file in files] == [
        (b"x", False),
        (b"small", False),
        (b"", True),
    ]


def test_omitted_document_is_identified_by_its_content(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_DOCUMENT_BYTES", 1)
    first, second = (read_upload(tmp_path, build_zip({"a.txt": text}))[0] for text in ("ab", "ac"))
    assert first.document_digest != second.document_digest


def test_damaged_document_does_not_reject_the_code(tmp_path):
    content = build_zip({"a.pdf": "answer", "c.py": "x"}).replace(b"PK\x03\x04", b"XXXX", 1)
    code, document = read_upload(tmp_path, content)
    assert code.content == b"x" and "damaged" in document.omission_reason
