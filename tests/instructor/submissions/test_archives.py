"""Unpacking archives within the limits, and the errors for unsupported ones."""

import gzip
import io
import tarfile
import zipfile

import pytest

from cs231n._support.errors import BadFileError, CourseError
from cs231n._support.storage import write_files
from cs231n.instructor.submissions import archives
from cs231n.instructor.submissions.archives import read_files
from tests.helpers.discovery import list_students, open_class

UNSUPPORTED_ZIPS = pytest.mark.parametrize(
    ("flags", "method", "expected"),
    [
        (0, 9, "Deflate64.*7-Zip"),
        (0, 95, "method 95.*7-Zip"),
        (1, 8, "encrypted.*password"),
        (1, 99, "encrypted.*password"),
    ],
)


def build_tar(files, compression="gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        link = tarfile.TarInfo("link.py")
        link.type, link.linkname = tarfile.SYMTYPE, next(iter(files))
        archive.addfile(link)
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def build_unsupported_zip(files, flags, method):
    """A zip whose central directory gives each entry these general purpose `flags` and `method`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for info in archive.infolist():
            info.flag_bits, info.compress_type = flags, method
    return buffer.getvalue()


def test_archives_of_the_standard_library_are_unpacked(toy_registry, tmp_path):
    contents = {"./hw/a.py": b"x", "hw/._a.py": b"", "hw/datasets/cifar-10-python.tar.gz": b"cut"}
    files = {f"{kind}.tar.{kind}": build_tar(contents, kind) for kind in ("gz", "bz2", "xz")}
    files |= {
        "bare.tar": build_tar(contents, ""),
        "misnamed.zip": build_tar(contents),
        "short.tgz": build_tar(contents),
    }
    write_files(files | {"one/a.py.gz": gzip.compress(b"x"), "one/extra.rar": b""}, tmp_path)
    students = ["bare", "bz2", "gz", "misnamed", "one", "short", "xz"]
    assert list_students(toy_registry, tmp_path) == {
        student: ("", None, ["a.py"]) for student in students
    }


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"ada.7z": b"7z"}, r"ada.7z is a \.7z archive"),
        ({"ada_1_501_a.py": b"", "ada_1_502_new.rar": b""}, r"new.rar is a \.rar archive"),
        ({"ada.tgz": build_tar({"a.py": b"x"})[:40]}, "ada.tgz cannot be unpacked"),
        ({"ada.tgz": build_tar({"../a.py": b""})}, "outside its archive"),
        ({"ada.tgz": build_tar({"big": bytes(10**6)})}, "more than 100,000 bytes"),
        ({"ada.tgz": build_tar({str(n): b"" for n in range(11)})}, "more than 10 entries"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_or_oversized_archive_is_rejected(
    toy_registry, tmp_path, monkeypatch, files, reason
):
    monkeypatch.setattr(archives, "MAX_ARCHIVE_BYTES", 100_000)
    monkeypatch.setattr(archives, "MAX_ENTRIES", 10)
    write_files(files, tmp_path)
    with pytest.raises(BadFileError, match=reason):
        list_students(toy_registry, tmp_path)


@UNSUPPORTED_ZIPS
def test_an_unsupported_student_zip_names_the_remedy(
    toy_registry, tmp_path, flags, method, expected
):
    files = {"ada.zip": build_unsupported_zip({"a.py": ""}, flags, method), "bo/a.py": b""}
    write_files(files, tmp_path)
    with open_class(toy_registry, tmp_path) as (ada, bo):
        assert read_files(bo.entries)
        with pytest.raises(BadFileError, match=rf"^ada\.zip .*{expected}.*grade again"):
            read_files(ada.entries)


@UNSUPPORTED_ZIPS
def test_an_unsupported_class_zip_names_the_remedy(toy_registry, tmp_path, flags, method, expected):
    content = build_unsupported_zip({"ada/a.py": "", "bo.zip": ""}, flags, method)
    (tmp_path / "all.zip").write_bytes(content)
    with pytest.raises(CourseError, match=rf"all\.zip .*{expected}.*extracted directory"):
        list_students(toy_registry, tmp_path / "all.zip")
