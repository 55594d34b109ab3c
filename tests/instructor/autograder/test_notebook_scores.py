"""Harmless variations of a notebook earn full points, and ambiguous ones go to review."""

import random

import pytest

from cs231n.checks.outcomes import SubmissionSource
from cs231n.checks.runner import Runner
from tests.helpers.checks import (
    REFERENCE_SOURCE,
    build_live_notebook,
    build_saved_notebook,
    evaluate_source,
    get_reduced_credits,
    grade_source,
    replace_in_module,
    replace_solutions,
)
from tests.helpers.source_snippets import (
    AXIS_SETUPS,
    CORRECT_SOFTMAX,
    ONE_HOT_CELL,
    SOFTMAX_BODY,
    SOFTMAX_HEADER,
    WRONG_SOFTMAX,
)

OPTIONAL_IMPORT = "try:\n    import absent\nexcept ImportError:\n    {}\n"


@pytest.fixture(scope="module")
def runner():
    with Runner(REFERENCE_SOURCE) as runner:
        yield runner


def grade_softmax(source):
    return grade_source(source, "softmax")["softmax"]


def test_wrong_constant_is_penalized_without_review():
    score = grade_softmax(
        build_saved_notebook(["AXIS = -1\nAXIS += 1", SOFTMAX_HEADER + SOFTMAX_BODY.format("AXIS")])
    )
    assert score.credit < 1 and not score.review_reason


def test_mutation_that_needs_the_data_goes_to_review():
    setup = "opts = {'axis': 0}\nopts['axis'] = 1 - X_train.ndim"
    score = grade_softmax(
        build_saved_notebook([setup, SOFTMAX_HEADER + SOFTMAX_BODY.format("opts['axis']")])
    )
    assert score.credit is None and "cell 1, line 2" in score.review_reason


@pytest.mark.parametrize("counts", [[None, None], [None, 1], [5, 30]])
def test_wrong_redefinition_goes_to_review(counts):
    score = grade_softmax(build_saved_notebook([CORRECT_SOFTMAX, WRONG_SOFTMAX], counts))
    assert score.credit is None and "two cells define" in score.review_reason


def test_duplicated_cell_needs_no_review():
    score = grade_softmax(build_saved_notebook([WRONG_SOFTMAX, WRONG_SOFTMAX]))
    assert (score.credit, score.review_reason) == (0, "")


@pytest.mark.parametrize("line_index", [1, 2, 3])
@pytest.mark.parametrize("is_dedented", [False, True])
def test_split_function_goes_to_review(line_index, is_dedented):
    lines = CORRECT_SOFTMAX.split("\n")
    remainder = [line.lstrip() if is_dedented else line for line in lines[line_index:]]
    score = grade_softmax(
        build_saved_notebook(["\n".join(lines[:line_index]), "", "\n".join(remainder)])
    )
    assert score.credit is None and score.review_reason


@pytest.mark.parametrize(
    "statement",
    [
        "breakpoint()",
        "import pdb; pdb.set_trace()",
        "from pdb import set_trace; set_trace()",
        "import pdb; pdb.Pdb().set_trace()",
        "from IPython.core.debugger import set_trace; set_trace()",
    ],
)
def test_breakpoint_is_not_penalized(statement):
    assert (
        grade_softmax(
            build_saved_notebook([f"{SOFTMAX_HEADER}    {statement}\n{SOFTMAX_BODY.format(-1)}"])
        ).credit
        == 1
    )


@pytest.mark.parametrize(
    "preamble, use",
    [
        (OPTIONAL_IMPORT.format("absent = None"), "absent.eye"),
        (OPTIONAL_IMPORT.format("absent = None"), "absent"),
        (OPTIONAL_IMPORT.format("pass"), "absent.eye"),
        (OPTIONAL_IMPORT.format("pass").replace("import absent", "from absent import *"), "eye"),
        ("from cs231n.classifiers.extras import *\n", "eye"),
        ("from cs231n.plots import *\n", "eye"),
    ],
)
def test_name_undefined_by_a_suppressed_import_error_goes_to_review(preamble, use):
    cell_source = build_live_notebook(preamble, ONE_HOT_CELL.replace("eye", use))
    assert get_reduced_credits(cell_source, "one_hot") == {"one_hot": None}
    module_source = replace_in_module(
        "objective",
        "import numpy",
        f"{preamble}import numpy",
        replace_solutions(l2_penalty=f"{use}(W)"),
    )
    assert get_reduced_credits(module_source, "l2_penalty", "data_loss") == {"l2_penalty": None}


def test_use_of_the_result_of_a_magic_goes_to_review():
    source = build_live_notebook("eye = %time np.eye", ONE_HOT_CELL)
    assert get_reduced_credits(source, "one_hot") == {"one_hot": None}


@pytest.mark.parametrize("preamble", ["", "from math import *", "%matplotlib inline"])
def test_misspelt_name_scores_zero_without_review(preamble):
    assert get_reduced_credits(build_live_notebook(preamble, ONE_HOT_CELL), "one_hot") == {
        "one_hot": 0
    }


def test_star_import_does_not_shadow_a_function_of_the_notebook():
    source = build_live_notebook("from scipy.special import *", "def softmax(z):\n    return 0 * z")
    score = grade_softmax(source)
    assert score.credit == 0 and "zero" in score.feedback


@pytest.mark.parametrize("seed", range(12))
def test_grade_agrees_with_check_in_the_kernel_or_requests_review(runner, seed):
    rng = random.Random(seed)
    setup, axis = rng.choice(AXIS_SETUPS)
    extras = [
        WRONG_SOFTMAX,
        CORRECT_SOFTMAX,
        "AXIS = SIGN = n = 0",
        "opts = axes = None",
        "print(1)",
    ]
    sources = [*setup, SOFTMAX_HEADER + SOFTMAX_BODY.format(axis), *rng.sample(extras, 2)]
    run_order = [*range(len(sources) - 2), *rng.sample(range(len(sources))[-2:], rng.randint(0, 2))]
    live_cells = {f"run {count}": sources[index] for count, index in enumerate(run_order)}
    counts = [run_order.index(i) + 1 if i in run_order else None for i in range(len(sources))]
    result = evaluate_source(runner, SubmissionSource({}, {"mnist_digits": live_cells}), "softmax")
    score = grade_softmax(build_saved_notebook(sources, counts))
    assert score.review_reason or score.credit == result.credit
