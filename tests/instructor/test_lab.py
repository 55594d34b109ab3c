"""`cs231n lab` skips the slow parts of a release without changing the handout."""

from functools import partial

from cs231n.instructor.release.builder import build_handout_files


def test_stored_answer_key_gives_the_same_handout(toy_registry, toy_config):
    build_files = partial(build_handout_files, toy_registry, toy_config, "digits")
    assert build_files(toy_registry.public_answer_key) == build_files()
