"""Build check_results.json: each exercise's result, and the Python and library versions."""

import platform
from contextlib import suppress
from importlib import metadata

from cs231n._support.schemas import CheckResults, ExerciseResult
from cs231n._support.storage import encode_json
from cs231n.checks.evaluation import CheckResult

RESULTS_FILE = "check_results.json"
RESULTS_FORMAT = 1
LIBRARIES = ("numpy", "scipy", "scikit-learn")


def get_versions() -> dict[str, str]:
    """Return the versions of Python and of each installed library in `LIBRARIES`."""
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions


def serialize_results(results: list[CheckResult]) -> bytes:
    exercises = {
        result.exercise.name: ExerciseResult(
            status=result.status, credit=round(float(result.credit), 4)
        )
        for result in results
    }
    return encode_json(CheckResults(versions=get_versions(), exercises=exercises), RESULTS_FORMAT)
