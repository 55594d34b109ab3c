"""Build submissions and assignment files for the toy course."""

import json
from pathlib import Path

from tests.helpers.submissions import read_handout_sources

TOY_COURSE_DIRECTORY = Path(__file__).with_name("toy_course")

# Arguments for `replace_in_submission`.
ARGMIN_MUTATION = "voting.py", "argmax", "argmin"  # Loses all the points of `predict`.
DOUBLED_GRADIENT_MUTATION = "affine.py", '"w": x.T', '"w": 2 * x.T'  # Fails one of three steps.


def read_toy_submission(handout_directory):
    """Return the files of a toy handout, with a good hyperparameter for the digits."""
    return read_handout_sources(handout_directory) | build_toy_tuning_file(k=1)


def build_toy_tuning_file(dataset="digits", **hyperparameters):
    """Return {"tuning.json": text}. Without `hyperparameters`, the file has no entry."""
    entries = {"neighbours": {"dataset": dataset, **hyperparameters}} if hyperparameters else {}
    return {"tuning.json": json.dumps({"format": 1, **entries})}


def write_config(directory, *lines):
    """Write assignment.toml in `directory`, and return its path."""
    path = directory / "assignment.toml"
    path.write_text("\n".join(lines))
    return path
