"""Grading, beside nbgrader and at scale. No two submissions are the same."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
import numpy as np

from cs231n._support.paths import ROOT_DIRECTORY
from cs231n.instructor.authoring.assignment_file import load_assignment_config
from cs231n.instructor.authoring.check_builder import build_check
from cs231n.instructor.authoring.mutations import apply_mistake
from cs231n.instructor.release.builder import release_handout
from tests.helpers.handouts import solve_handout
from tests.helpers.submissions import (
    GOOD_HYPERPARAMETERS,
    build_tuning_json,
    build_zip,
    read_csv_rows,
    read_grades,
    read_submission,
)

from .measure import REGISTRY, measure_command, measure_seconds, print_timing

NBGRADER_TEST = """\
from pkgutil import resolve_name
from cs231n.checks.evidence import Evidence
from cs231n.checks.answer_key import load_public_key
from cs231n.checks.outcomes import Outcome
from cs231n.checks.worker.server import call_with_inputs
check = load_public_key()[{name!r}]
for case, inputs in check.inputs.items():
    probe = resolve_name(check.probe) if check.probe else None
    target = {target}
    result = probe(target, **inputs) if probe else call_with_inputs(check.function, inputs, target)
    assert not Evidence(check.inputs, check.expected, {{case: Outcome(result)}}).compare_case(case)
"""


@contextmanager
def create_class(size: int, dataset: str, tuned: bool) -> Iterator[Path]:
    """Submissions with stored outputs. Every other one has a mistake."""
    rng, master = np.random.default_rng(0), REGISTRY.reference_source
    mutants = [
        (build_check(REGISTRY, n), m)
        for n in REGISTRY.list_assigned_exercises(load_assignment_config(REGISTRY))
        for m in REGISTRY.exercises[n].mistakes
        if REGISTRY.exercises[n].module
    ]
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory)
        release_handout(REGISTRY, root / "handout", load_assignment_config(REGISTRY), dataset)
        solve_handout(REGISTRY, root / "handout")
        work = read_submission(root / "handout", dataset)
        work["notebooks/svm.ipynb"] = REGISTRY.get_notebook_path("svm").read_text("utf-8")
        (root / "in").mkdir()
        for n in range(size):
            code = apply_mistake(master, *mutants[rng.integers(len(mutants))]) if n % 2 else master
            files = {
                f"cs231n/classifiers/{name}.py": f"{text}# {n}\n"
                for name, text in code.modules.items()
                if f"cs231n/classifiers/{name}.py" in work
            }
            settings = {
                k: tuple(v * 10 ** rng.normal(0, 0.2, 2))
                for k, v in GOOD_HYPERPARAMETERS[dataset].items()
            }
            files["tuning.json"] = build_tuning_json(dataset, **(settings if tuned else {}))
            (root / "in" / f"student{n}.zip").write_bytes(build_zip(work | files))
        yield root


def _time_grading(root: Path, name: str) -> float:
    elapsed, peak_memory = measure_command(
        "-m", "cs231n", "grade", root / "in", "--out", root / "out"
    )
    size = len(read_grades(root / "out"))
    print_timing(name, elapsed, f"{elapsed / size:.3f} s each, peak {peak_memory:.2f} GB")
    return elapsed


@contextmanager
def _restrict_to_one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def benchmark_nbgrader(size: int = 40) -> None:
    """On one core, since nbgrader grades one submission at a time."""
    with create_class(size, "digits", tuned=False) as root, _restrict_to_one_core():
        our_time = _time_grading(root, f"grade, {size} submissions, code only")
        course = root / "nbgrader"
        source = course / "source" / "hw" / "hw.ipynb"
        source.parent.mkdir(parents=True)
        nbformat.write(_create_nbgrader_notebook(), source)
        (course / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "course"')

        def run_nbgrader(*args: str) -> str:
            arguments = ["env", f"PYTHONPATH={ROOT_DIRECTORY}", "nbgrader", *args]
            return subprocess.run(
                arguments, cwd=course, capture_output=True, check=True, text=True
            ).stderr

        run_nbgrader("generate_assignment", "hw")
        for n in range(size):
            shutil.copytree(source.parent, course / "submitted" / f"student{n}" / "hw")
        peer_time = measure_seconds(lambda: run_nbgrader("autograde", "hw"), 1, warm_up=False)
        run_nbgrader("export")
        scores = {row["score"] for row in read_csv_rows(course / "grades.csv")}
        print_timing(
            "nbgrader autograde",
            peer_time,
            f"{peer_time / our_time:.1f}x ours; its scores: {scores}",
        )


def _create_nbgrader_notebook() -> nbformat.NotebookNode:
    """The same exercises on the same inputs, with one test cell each."""

    def create_cell(source: str, name: str, is_test: bool) -> nbformat.NotebookNode:
        role = {"grade": is_test, "solution": not is_test, "locked": is_test, "task": False}
        role |= {"points": 1} if is_test else {}
        metadata = {"nbgrader": {"schema_version": 3, "grade_id": name, **role}}
        return nbformat.v4.new_code_cell(source, metadata=metadata)

    cells = [nbformat.v4.new_code_cell("import importlib\nimport numpy as np")]
    for name in REGISTRY.list_assigned_exercises(load_assignment_config(REGISTRY)):
        exercise = REGISTRY.exercises[name]
        target = exercise.function.partition(".")[0]
        if exercise.module:
            target = f"importlib.import_module('cs231n.classifiers.{exercise.module}').{target}"
        else:
            sources = REGISTRY.reference_source.cells["mnist_digits"].values()
            cells.append(
                create_cell(next(s for s in sources if f"def {target}(" in s), name, False)
            )
        test = NBGRADER_TEST.format(name=name, target=target)
        cells.append(create_cell(test, f"test_{name}", True))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def benchmark_class() -> None:
    with create_class(300, "cifar10", tuned=True) as root:
        _time_grading(root, "grade, 300 submissions, 600 settings on CIFAR-10")
        _time_grading(root, "again, with nothing changed")


def benchmark_large_class() -> None:
    for size in (300, 3000):
        with create_class(size, "digits", tuned=True) as root:
            _time_grading(root, f"grade, {size} submissions, tuning on the digits")
