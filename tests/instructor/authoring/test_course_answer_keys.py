"""Answer key generation for the real course."""

from dataclasses import replace

from cs231n.instructor.authoring.answer_keys import (
    PUBLIC_SEED,
    _redraw_weak_inputs,
    generate_answer_key,
)
from tests.helpers.checks import EXERCISES, PUBLIC_KEY, REGISTRY, generate_private_key


def test_stored_keys_are_up_to_date():
    generated_key = generate_answer_key(REGISTRY, EXERCISES, PUBLIC_SEED)
    assert generated_key.keys() == PUBLIC_KEY.keys(), "run `make refresh`"
    for name, check in generated_key.items():
        assert [step.title for step in check.steps] == [
            step.title for step in PUBLIC_KEY[name].steps
        ]
        assert [m.cause for m in check.mistakes] == [m.cause for m in PUBLIC_KEY[name].mistakes]
        assert check.hints == PUBLIC_KEY[name].hints


def test_private_inputs_that_hide_a_mistake_are_redrawn():
    check = generate_private_key()["one_hot"]
    assert _redraw_weak_inputs(REGISTRY, check, 1) is check
    redrawn = _redraw_weak_inputs(REGISTRY, replace(check, mistakes=[]), 1)
    assert {m.cause for m in redrawn.mistakes} == {m.cause for m in check.mistakes}
