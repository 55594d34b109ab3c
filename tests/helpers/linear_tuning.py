"""Simulate students on the tuning task of the linear classifiers."""

from itertools import product

import numpy as np

from cs231n.classifiers import LinearSVM, Softmax
from cs231n.instructor.autograder.records import Record, Score
from cs231n.instructor.autograder.tuning import TuningScorer
from cs231n.instructor.release.solution_stripping import strip_notebook
from cs231n.notebook.parsing import read_cells

CLASSIFIERS = {"svm": LinearSVM, "softmax": Softmax}


def assert_credit_requires_search(registry, lesson, dataset):
    """Values from the notebook earn at most 0.25, and 19 of 20 searches earn full credit."""
    scorer = TuningScorer(registry, lesson, dataset)
    assert max(_compute_credits(scorer, _list_notebook_hyperparameters(registry, lesson))) <= 0.25
    assert _compute_credits(scorer, list(_simulate_searches(scorer))).count(1) >= 19


def _compute_credits(scorer, grid):
    item = f"{scorer.lesson}_tuning"
    entries = [{"dataset": scorer.dataset, "learning_rate": rate, "reg": reg} for rate, reg in grid]
    records = [Record({item: Score()}, hyperparameters={scorer.lesson: entry}) for entry in entries]
    scorer.evaluate_records(records)
    for record in records:
        scorer.score_record(record)
    return [record.scores[item].credit for record in records]


def _list_notebook_hyperparameters(registry, lesson):
    """Return the notebook's starting points, and a grid that covers its other values."""
    cells, namespace = read_cells(strip_notebook(registry, lesson), lesson), {}
    (source,) = [cell.source for cell in cells if "known = " in cell.source]
    exec("\n".join(line for line in source.split("\n") if line.startswith("known")), namespace)
    return [
        *namespace["known"].values(),
        *product([1e-7, 1e-5, 1e-3, 0.1, 1, 3, 10], [0, 1e-5, 0.01, 1]),
    ]


def _simulate_searches(scorer, student_count=20):
    """Yield each student's (learning_rate, reg), from a first guess that is up to 100 times off.

    A student tries powers of ten, recentres the grid on the best point, and then refines the grid.
    """
    log_rates, log_regs = np.arange(2, 7.1, 0.5), np.arange(-11.0, -4)
    points = list(product(log_rates, log_regs))
    grid = [(10**log_rate, 10**log_reg) for log_rate, log_reg in points]
    _compute_credits(scorer, grid)  # Fills `scorer.accuracies`.
    accuracies = {
        point: scorer.accuracies[f"{float(rate)!r} {float(reg)!r}"] or 0
        for point, (rate, reg) in zip(points, grid, strict=True)
    }

    def find_best_neighbour(centre, offsets):
        neighbours = [(centre[0] + a, centre[1] + b) for a, b in product(offsets, [-1, 0, 1])]
        return max(neighbours, key=lambda point: accuracies.get(point, 0))

    for rng in map(np.random.default_rng, range(student_count)):
        best = rng.choice(log_rates[log_rates <= 6]), rng.choice(log_regs[log_regs >= -9])
        for _ in range(3):
            best = find_best_neighbour(best, [-1, 0, 1])
        yield tuple(10 ** np.array(find_best_neighbour(best, [-0.5, 0, 0.5])))
