"""Build variants of the real course's solutions, and check or grade them."""

import json
import os
from dataclasses import replace
from textwrap import dedent, indent

from cs231n._support.paths import COURSE_ROOT
from cs231n.checks.evaluation import evaluate_exercise, evaluate_exercises
from cs231n.checks.outcomes import SubmissionSource
from cs231n.instructor.authoring.answer_keys import generate_answer_key
from cs231n.instructor.authoring.mutations import edit_solution
from cs231n.instructor.authoring.registry import load_registry
from cs231n.instructor.autograder.code_scores import score_code
from cs231n.instructor.autograder.sandbox import SandboxConfig
from cs231n.notebook.parsing import extract_code_cells, read_cells

REGISTRY = load_registry(COURSE_ROOT)
EXERCISES = REGISTRY.exercises
REFERENCE_SOURCE = REGISTRY.reference_source
PUBLIC_KEY = REGISTRY.public_answer_key
STUB = "raise NotImplementedError"
# With CS231N_TEST_PAIRS=all, tests try every pair of known mistakes instead of a sample.
IS_EXHAUSTIVE = os.environ.get("CS231N_TEST_PAIRS") == "all"


def generate_private_key():
    return generate_answer_key(REGISTRY, EXERCISES, seed=1)


def replace_solutions(source=REFERENCE_SOURCE, **bodies):
    """Return `source` with the solution of each exercise in `bodies` replaced by that text."""
    for name, body in bodies.items():

        def replace_body(solution, body=body):
            return indent(dedent(body).strip(), solution.removesuffix(solution.lstrip()))

        source = edit_solution(source, PUBLIC_KEY[name], replace_body)
    return source


def replace_in_module(module, old, new, source=REFERENCE_SOURCE):
    assert old in source.modules[module]
    modules = source.modules | {module: source.modules[module].replace(old, new)}
    return replace(source, modules=modules)


def build_live_notebook(*cells):
    """Return the source of a kernel that has run `cells` in the lesson mnist_digits."""
    labelled_cells = {f"cell {number}": cell for number, cell in enumerate(cells, 1)}
    return SubmissionSource({}, {"mnist_digits": labelled_cells})


def build_saved_notebook(sources, execution_counts=None):
    """Return the source of a saved mnist_digits.ipynb that has these code cells."""
    counts = execution_counts or range(1, len(sources) + 1)
    cells = [
        {"cell_type": "code", "source": source, "execution_count": count}
        for source, count in zip(sources, counts, strict=True)
    ]
    parsed = read_cells(json.dumps({"cells": cells}).encode(), "mnist_digits.ipynb")
    return SubmissionSource({}, {"mnist_digits": extract_code_cells(parsed, "mnist_digits")})


def evaluate_source(runner, source, name, answer_key=PUBLIC_KEY):
    runner.load_source(source)
    return evaluate_exercises([name], runner, answer_key)[name]


def evaluate_without_dependencies(runner, source, name, answer_key=PUBLIC_KEY):
    """Like `evaluate_source`, but faster, and never "blocked"."""
    runner.load_source(source)
    return evaluate_exercise(answer_key[name], runner)


def evaluate_solution(runner, name, body, answer_key=PUBLIC_KEY):
    return evaluate_source(runner, replace_solutions(**{name: body}), name, answer_key)


def grade_source(source, *names, answer_key=PUBLIC_KEY, sandbox_kind="none"):
    """Return the score of each exercise in `names`, by default of all exercises."""
    sandbox = SandboxConfig(sandbox_kind)
    return score_code(REGISTRY, source, list(names or answer_key), sandbox, answer_key)


def get_reduced_credits(source, *names):
    """Return the credit of each exercise that does not earn 1. None means that it needs review."""
    return {name: s.credit for name, s in grade_source(source, *names).items() if s.credit != 1}
