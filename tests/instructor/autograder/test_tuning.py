"""Recorded hyperparameters are scored by retraining with the reference code."""

import pytest

from cs231n._support.parallel import CPU_COUNT
from cs231n.instructor.autograder.records import Record, Score
from cs231n.instructor.autograder.tuning import TuningScorer
from tests.helpers.fake_tuning import create_fake_scorer


@pytest.mark.parametrize(
    "settings, credit, expected",
    [
        ({"k": 4}, 1, "k=4 reached a validation accuracy of 0.780"),
        ({"k": 4.0}, 1, "Full marks start at 0.780"),
        ({"k": 5}, 0.5, "0.755"),
        ({"k": 6}, 0, "0.700"),
        ({"k": 3}, 0, "diverged"),
        *(({"k": k}, 0, "cannot be used") for k in (0, 1.5, 301, 10**400, float("nan"))),
        ({"depth": 1}, None, "hyperparameters are not k"),
    ],
    ids=lambda it: f"{it}"[:12],
)
def test_hyperparameters_are_scored_against_the_threshold(toy_registry, settings, credit, expected):
    scorer, score = create_fake_scorer(toy_registry), Score()
    recorded = {"neighbours": {"dataset": "digits", **settings}}
    scorer.evaluate_records(
        [record := Record({"neighbours_tuning": score}, hyperparameters=recorded)]
    )
    scorer.score_record(record)
    assert score.credit == credit and expected in score.feedback + score.review_reason


def test_parallel_and_sequential_evaluation_give_the_same_accuracies(toy_registry):
    records = [
        Record({}, hyperparameters={"neighbours": {"k": k}}) for k in range(1, 2 * CPU_COUNT + 2)
    ]
    parallel, sequential = (
        TuningScorer(toy_registry, "neighbours", "digits"),
        TuningScorer(toy_registry, "neighbours", "digits"),
    )
    parallel.evaluate_records(records)
    for record in records:
        sequential.evaluate_records([record])
    assert parallel.accuracies == sequential.accuracies and len(sequential.accuracies) == len(
        records
    )
