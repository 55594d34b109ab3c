"""The stored keys of releases/*.json."""

import json

import pytest

from cs231n._support.errors import CourseError
from cs231n.instructor.authoring.assignment_config import AssignmentConfig
from cs231n.instructor.authoring.registry import Registry
from cs231n.instructor.release.release_log import (
    ReleaseRecord,
    load_release_records,
    record_release,
)
from tests.helpers.full_disk import simulate_full_disk

STORED_RECORD = {
    "format": 1,
    "release": "a1",
    "dataset": "/data/moths.npz",
    "overrides_config": True,
    "copy": "0123456789ab/moths.npz",
}


@pytest.fixture
def empty_registry(tmp_path):
    (tmp_path / "releases").mkdir()
    return Registry(tmp_path)


def record_example_release(registry):
    config, dataset_files = AssignmentConfig([], {}), {"datasets/moths.npz": b"data"}
    record_release(registry, {"release": "a1"}, "/data/moths.npz", config, dataset_files)


def test_a_record_is_written_with_the_stored_keys(empty_registry, tmp_path):
    record_example_release(empty_registry)
    record = json.loads((tmp_path / "releases/a1.json").read_bytes())
    assert record == STORED_RECORD | {"copy": record["copy"]}
    assert (tmp_path / "releases" / record["copy"]).read_bytes() == b"data"


def test_a_stored_record_is_read(empty_registry, tmp_path):
    (tmp_path / "releases/a1.json").write_text(json.dumps(STORED_RECORD))
    expected = ReleaseRecord("/data/moths.npz", True, "0123456789ab/moths.npz")
    assert load_release_records(empty_registry) == {"a1": expected}


def test_error_for_an_invalid_record_names_the_key_and_the_remedy(empty_registry, tmp_path):
    (tmp_path / "releases/a1.json").write_text(json.dumps(STORED_RECORD | {"dataset": 1}))
    with pytest.raises(CourseError, match=r"a1\.json.*dataset.*Restore it"):
        load_release_records(empty_registry)


def test_a_full_disk_does_not_silently_lose_the_record(empty_registry):
    with simulate_full_disk(), pytest.raises(CourseError, match="No space left"):
        record_example_release(empty_registry)
