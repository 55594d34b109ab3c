"""A cached score is not reused after a change to any code that can affect it."""

import pytest

from cs231n.instructor.autograder import digests


@pytest.mark.parametrize(
    ("path", "is_covered"),
    [
        ("checks/worker/server.py", True),
        ("training/validation.py", True),
        ("classifiers/objective.py", True),
        ("lessons/linear_cases.py", True),
        ("lessons/svm/validators.py", False),  # covered by the digests of its own checks
    ],
)
def test_engine_digest_covers_the_code_that_lessons_share(
    toy_registry, tmp_path, monkeypatch, path, is_covered
):
    monkeypatch.setattr(digests, "PACKAGE_DIRECTORY", tmp_path)
    compute_uncached_digest = digests.compute_engine_digest.__wrapped__
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text("VALUE = 1")
    original_digest = compute_uncached_digest(toy_registry)
    (tmp_path / path).write_text("VALUE = 2")
    assert (compute_uncached_digest(toy_registry) != original_digest) == is_covered
