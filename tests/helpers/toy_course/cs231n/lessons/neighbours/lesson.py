"""A lesson that uses each feature of the authoring API once."""

import numpy as np
from cs231n.classifiers.voting import Voter

from cs231n.instructor.authoring import Exercise, Lesson, Mistake, Tuning, value

NUM_POINTS = 300


def generate_point_sets(rng):
    sizes = {"few": 2, "many": 40}
    return {
        name: {"A": rng.normal(size=(row_count, 3)), "B": rng.normal(size=(5, 3))}
        for name, row_count in sizes.items()
    }


def generate_voter_inputs(rng):
    attributes = {"self.points": rng.normal(size=(12, 2)), "self.labels": np.arange(12) % 3}
    return attributes | {"X": rng.normal(size=(20, 2)), "k": 4}


def create_normal_generator(**shapes):
    return lambda rng: {name: rng.normal(size=shape) for name, shape in shapes.items()}


def compute_manhattan_distances(A, B):
    return np.abs(A[:, np.newaxis] - B).sum(axis=2)


def predict_from_nearest_point(self, X, k):
    return self.votes(X, 1).argmax(axis=1)


def compute_accuracies(data, settings, seed):
    voter = Voter(data.X_train[:NUM_POINTS], data.y_train[:NUM_POINTS])
    return [np.mean(voter.predict(data.X_val, **setting) == data.y_val) for setting in settings]


LESSON = Lesson(
    exercises=[
        Exercise(
            "squared_distances",
            points=5,
            module="distances",
            cases=generate_point_sets,
            no_loop=("few", "many"),
            hints=["Expand the square.", "One matrix product gives every cross term."],
            mistakes=[
                Mistake("these are city blocks.", compute_manhattan_distances),
                Mistake("the cross term is added.", "- 2 *", "+ 2 *"),
            ],
        ),
        Exercise(
            "votes",
            points=5,
            module="voting",
            function="Voter.votes",
            uses=["squared_distances"],
            inputs=generate_voter_inputs,
            mistakes=[Mistake("the farthest points vote.", ":k]", "-k:]")],
        ),
        Exercise(
            "predict",
            points=2,
            module="voting",
            function="Voter.predict",
            uses=["votes"],
            inputs=generate_voter_inputs,
            mistakes=[
                Mistake("the loser is chosen.", "np.argmax", "np.argmin"),
                Mistake("only the nearest point votes.", predict_from_nearest_point),
            ],
        ),
        Exercise(
            "affine_forward",
            points=4,
            module="affine",
            inputs=create_normal_generator(x=(2, 3), w=(3, 4), b=4),
            steps=[value("out", 0)],
            mistakes=[Mistake("the bias is left out.", " + b", "")],
        ),
        Exercise(
            "affine_backward",
            points=6,
            module="affine",
            inputs=create_normal_generator(dout=(2, 4), x=(2, 3), w=(3, 4)),
            mistakes=[Mistake("the bias takes a mean.", ".sum(", ".mean(")],
        ),
        Exercise("leaky_ReLU", points=2, inputs=create_normal_generator(z=(3, 4))),
    ],
    tuning=Tuning(
        points=8,
        settings={"k": range(1, NUM_POINTS + 1)},
        grid=lambda data: {"k": [200, 15, 1]},
        evaluate=compute_accuracies,
    ),
)
