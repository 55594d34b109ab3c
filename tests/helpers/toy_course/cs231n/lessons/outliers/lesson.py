"""A lesson that builds on another."""

from cs231n.instructor.authoring import Exercise, Lesson, Mistake

LESSON = Lesson(
    builds_on=["predict"],
    exercises=[
        Exercise(
            "nearest_gap",
            points=5,
            module="distances",
            uses=["squared_distances"],
            inputs=lambda rng: {"A": rng.normal(size=(4, 2)), "B": rng.normal(size=(6, 2))},
            mistakes=[Mistake("this is the widest gap.", ".min(", ".max(")],
        ),
        Exercise(
            "gap_by_loop",
            points=5,
            module="gaps",
            uses=["squared_distances"],
            same_as="nearest_gap",
        ),
    ],
)
