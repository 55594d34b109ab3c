"""Grade one submission in this process, without a gradebook."""

from cs231n._support.storage import write_files
from cs231n.instructor.authoring.answer_keys import generate_answer_key
from cs231n.instructor.authoring.assignment_file import load_assignment_config
from cs231n.instructor.autograder.pipeline import GradingOptions, grade_files
from cs231n.instructor.autograder.sandbox import SandboxConfig
from cs231n.instructor.submissions.archives import list_directory, read_files
from cs231n.instructor.submissions.manifests import build_default_handout
from tests.helpers.submissions import build_zip


def grade_submission(registry, files, directory, execute=False):
    """Write `files` as a zip under `directory`, and return the record of grading it."""
    write_files({"ada.zip": build_zip(files)}, directory / "upload")
    config = load_assignment_config(registry)
    handout = build_default_handout(registry, config)
    options = GradingOptions(registry, config, SandboxConfig("none"), handout, execute)
    answer_key = generate_answer_key(registry, registry.list_assigned_exercises(config), 1)
    return grade_files(read_files(list(list_directory(directory / "upload"))), options, answer_key)
