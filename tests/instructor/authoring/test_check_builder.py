"""An `Exercise` entry is all that a check needs to give specific feedback."""

import re

import pytest

from cs231n.checks.evaluation import evaluate_exercises
from cs231n.checks.feedback import format_result
from cs231n.checks.runner import Runner
from cs231n.instructor.authoring.mutations import edit_solution


@pytest.fixture(scope="module")
def get_feedback(toy_registry):
    """Return the output of `check` for an exercise whose solution is replaced by `line`."""
    source, answer_key = toy_registry.reference_source, toy_registry.public_answer_key

    def get_feedback(name, line):
        check = answer_key[name]
        indentation = "    " * len(check.function.split("."))
        runner.load_source(edit_solution(source, check, lambda _: indentation + line))
        return " ".join(format_result(evaluate_exercises([name], runner, answer_key)[name]).split())

    with Runner(source) as runner:
        yield get_feedback


@pytest.mark.parametrize(
    "line, pattern",
    [
        ("return np.maximum(z, 0.1 * z)", "leaky_ReLU: passed"),
        ("return np.maximum(z, z / 10).T", r"wrong result: .*\(4, 3\).*\(3, 4\)"),
        ("return np.maximum(z, 0)", r"wrong result: .* z = .*expected"),
        ("return np.maximum(z, slope * z)", r"NameError.*neighbours.ipynb, cell 3, line 4"),
        ("z[z < 0] /= 10; return z", "ok result .*wrong inputs unchanged: the call changed z"),
    ],
    ids=["correct", "wrong shape", "wrong value", "exception", "modified input"],
)
def test_an_entry_with_only_inputs_gets_the_default_steps(get_feedback, line, pattern):
    assert re.search(pattern, get_feedback("leaky_ReLU", line))


@pytest.mark.parametrize(
    "name, line, pattern",
    [
        ("squared_distances", "return abs(B - A[:, None]).sum(-1)", "these are city blocks"),
        ("predict", "return self.votes(X, k=1).argmax(1)", "only the nearest point votes"),
        ("nearest_gap", "return abs(B - A[:, None]).sum(-1).min(1)", "these are city blocks"),
        ("gap_by_loop", "return ((B - A[:, None]) ** 2).sum(-1).max(1)", "the widest gap"),
        ("affine_forward", "return x @ w + b, {'mine': object()}", "passed"),
        ("affine_forward", "return x @ w, None", "wrong out: .*bias is left out"),
        (
            "affine_backward",
            "return dict(b=dout.mean(0), w=x.T @ dout, x=dout @ w.T)",
            "ok x ok w wrong b: .*bias takes a mean",
        ),
        ("affine_backward", "return dict(w=x.T @ dout, x=dout @ w.T)", "keys 'x', 'w', 'b'"),
        (
            "squared_distances",
            "return np.array([((B - row) ** 2).sum(1) for row in A])",
            "ok result .*wrong no loop",
        ),
    ],
)
def test_feedback_uses_the_steps_and_mistakes_of_the_entry(get_feedback, name, line, pattern):
    assert re.search(pattern, get_feedback(name, line))
