"""The worker runs only the statements of a notebook that a function needs."""

import pytest

from cs231n.checks.feedback import format_result
from cs231n.checks.runner import Runner
from tests.helpers.checks import STUB, build_live_notebook, build_saved_notebook, evaluate_source
from tests.helpers.source_snippets import (
    AXIS_SETUPS,
    CORRECT_SOFTMAX,
    ONE_HOT_CELL,
    SOFTMAX_BODY,
    SOFTMAX_HEADER,
    WRONG_SOFTMAX,
)

MIXED_NOTEBOOK = build_live_notebook(
    "%matplotlib inline\nimport os\nos._exit(1)\nfrom numpy import eye as identity\nONE = 1.0",
    "def one_hot(y, num_classes):\n    return helper(num_classes)[y]",
    "def helper(n):\n    return ONE * identity(n)",
    f"def one_hot(y, num_classes):\n    'A stale copy.'\n    {STUB}",
    "data = load()\nW = data.W\ndef forward(X, weights, B):\n    return X @ W + B",
)


def test_unrelated_statements_are_not_executed(runner):
    assert evaluate_source(runner, MIXED_NOTEBOOK, "one_hot").status == "passed"


def test_use_of_a_variable_that_needs_the_data_is_explained(runner):
    text = format_result(evaluate_source(runner, MIXED_NOTEBOOK, "forward"))
    assert "'W' is a variable of the notebook" in text


@pytest.mark.parametrize(
    "cells",
    [
        [f"from numpy import eye\nnp.max?\nt = %timeit -o f()\nfiles = !ls\n{ONE_HOT_CELL}"],
        ["\n  from numpy import eye\n  def one_hot(y, n):\n      !echo\n      return eye(n)[y]"],
        [f"%%time\nfrom numpy import eye\n{ONE_HOT_CELL}"],
        ["try:\n    from absent import eye\nexcept ImportError:\n    eye = np.eye", ONE_HOT_CELL],
        ["eye = None\ntry:\n    from numpy import eye\nfinally:\n    pass", ONE_HOT_CELL],
        ["try:\n    from numpy import *\nexcept ImportError:\n    pass", ONE_HOT_CELL],
        ["from numpy import eye\nif False:\n    from absent import eye", ONE_HOT_CELL],
        ["if len(X_train):\n    def eye(n): return np.eye(n)", ONE_HOT_CELL],
        ["if __name__ == '__main__':\n    eye = np.eye\n    one_hot = None", ONE_HOT_CELL],
        ["import absent\neye = np.eye", "print(eye(", ONE_HOT_CELL],
        ["from absent import *\nfrom numpy import *", ONE_HOT_CELL],
    ],
)
def test_cells_that_jupyter_runs_pass(runner, cells):
    result = evaluate_source(runner, build_live_notebook(*cells), "one_hot")
    assert result.status == "passed", format_result(result)


@pytest.mark.parametrize("setup, axis", AXIS_SETUPS)
def test_statements_above_a_function_are_replayed(runner, setup, axis):
    result = evaluate_source(
        runner,
        build_saved_notebook([*setup, SOFTMAX_HEADER + SOFTMAX_BODY.format(axis)]),
        "softmax",
    )
    assert (result.status, result.remarks) == ("passed", ()), format_result(result)


@pytest.mark.parametrize(
    "reuse", ["AXIS = 0", "AXIS += 1", "AXIS = len(X_train)", "for AXIS in [0]: pass"]
)
def test_name_reused_in_a_later_cell_passes_with_a_remark(runner, reuse):
    result = evaluate_source(
        runner,
        build_saved_notebook(["AXIS = -1", SOFTMAX_HEADER + SOFTMAX_BODY.format("AXIS"), reuse]),
        "softmax",
    )
    assert result.status == "passed" and "Rename" in result.remarks[0]


def test_constant_corrected_in_a_later_cell_passes(runner):
    source = build_saved_notebook(
        ["AXIS = 0", SOFTMAX_HEADER + SOFTMAX_BODY.format("AXIS"), "AXIS = -1"]
    )
    assert evaluate_source(runner, source, "softmax").status == "passed"


@pytest.mark.parametrize("redefinition", [WRONG_SOFTMAX, "def softmax(scores:"])
@pytest.mark.parametrize("counts", [[1, None], [7, 3]])
def test_most_recently_executed_definition_is_used(runner, redefinition, counts):
    assert (
        evaluate_source(
            runner, build_saved_notebook([CORRECT_SOFTMAX, redefinition], counts), "softmax"
        ).status
        == "passed"
    )


@pytest.mark.parametrize(
    "cell",
    [
        "from absent import eye",
        "import absent\neye = absent.eye",
        "try:\n    from absent import eye\nexcept ImportError:\n    pass",
    ],
)
def test_missing_library_is_an_environment_error(runner, cell):
    assert evaluate_source(
        runner, build_live_notebook(cell, ONE_HOT_CELL), "one_hot"
    ).load_error.is_environment_error


def test_error_location_is_the_line_in_the_cell(runner):
    source = build_live_notebook("\n%%time\n\nnp.max?\ndef one_hot(y, n):\n    return 1 / 0")
    assert "cell 1, line 6:  return 1 / 0" in format_result(
        evaluate_source(runner, source, "one_hot")
    )


def test_ipython_is_imported_only_for_a_cell_that_needs_it():
    function = "def f():\n    import sys\n    return 'IPython' in sys.modules"
    with Runner(build_live_notebook("%matplotlib inline", function)) as runner:
        assert runner.run_case("mnist_digits.ipynb", "f", {}).value is False
