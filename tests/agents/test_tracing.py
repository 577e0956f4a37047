"""A rule's NumPy code means in the simulator what it means in Python."""

import itertools
import math
import operator
from dataclasses import dataclass

import numpy as np
import pytest

from faq_agents import LearningRule, Recording, StoredRule, resume, simulate, softmax
from faq_agents.jit.addresses import call_from_python
from faq_agents.jit.programs import program_address
from faq_agents.tracing import program as layout
from faq_agents.tracing.program import Program
from tests.agents.other_rules import Aspiration

SCALE = 2.0
COUNTER = itertools.count()


def rule_with(update, slots=("x",), policy=lambda self: 0.5):
    methods = {"update": update, "policy": policy, "doubled": lambda self, value: 2 * math.tanh(value)}
    return type("Mine", (LearningRule,), {"slots": slots, **methods})()


def in_place(self, x, y, action, reward):
    alias = x
    x += reward
    x[action] *= 2
    x[-1] = y[0]
    x[y > 0] = 7
    reward += 1
    return y + reward, alias


def branches(self, x, y, action, reward):
    if reward > 0 and x[action] > y[action]:
        return x - x.max(), y
    if reward < -0.5 or action == 1:
        return np.eye(len(x))[action], max(reward, y[0], -1) + sum(y)
    return [value * index for index, value in enumerate(x)], float(reward) ** 2


def functions(self, x, y, reward):
    first = np.exp(x) + np.log(abs(y)) + np.sqrt(abs(x)) * np.tanh(y) + abs(x) ** y + math.expm1(reward)
    return first + np.exp(900 * x).clip(0, 5), np.clip(x, -0.3, y) + np.sign(x) * np.floor(3 * y) - math.cos(
        reward
    )


def reductions(self, x, y, played):
    centred = x - x.mean()
    ratio = centred / np.sqrt(centred @ centred + 1) - np.min(y * centred.max())
    truths = ((x > 0) + (y > 0)).sum() + np.any(x > 1) + ((x < y) & ~(played == 1))
    return ratio + np.argmax(x) - y.argmin(), truths + np.zeros_like(x) + np.arange(len(x))


def indices(self, x, y, action, reward):
    x[action - 2] = y[action - 1] + y[-1 - int(x.argmax())] + (1, 2, 3, 4, 5, 6)[action + 2]
    if action + 1 < len(y):
        y[action + 1] = x[action + 1]
    chosen = np.zeros_like(x > 0)
    chosen[action] = 0.5
    y[:] = y + chosen.astype(float) + np.dot(reward, x) + int(reward > 0)
    return x, y


def squashed(value, *, base=2):
    return math.log(1 + math.exp(value), base)


def helpers(self, x, y, reward):
    return softmax(x) + squashed(reward), y + self.doubled(reward)


@pytest.mark.parametrize("update", [in_place, branches, functions, reductions, indices, helpers])
def test_compiled_code_gives_what_numpy_gives(update):
    random, rule, actions = np.random.default_rng(0), rule_with(update, ("x", "y")), 4
    program = Program(rule, actions)
    x_rows, y_rows = program.rows(layout.FIRST_SLOT), program.rows(layout.FIRST_SLOT + 1)
    for _ in range(20):
        before = random.normal(size=(program.size, 8))
        before[layout.ACTION] = random.integers(actions, size=8)
        after = before.copy()
        call_from_python(program_address(program, "update", 8), np.array(program.arguments), after, actions)
        for old, new in zip(before.T, after.T, strict=True):
            action = int(old[layout.ACTION])
            given = {"x": old[x_rows], "y": old[y_rows], "action": action, "reward": old[layout.REWARD]}
            given["played"] = np.eye(actions)[action]
            with np.errstate(over="ignore"):
                expected = rule.update(**{name: given[name] for name in layout.argument_names(rule.update)})
            for rows, values in zip((x_rows, y_rows), expected, strict=True):
                np.testing.assert_allclose(new[rows], values, rtol=1e-12, atol=1e-14)


def test_an_index_past_the_last_action_gives_no_number():
    program = Program(rule_with(lambda self, x, action: x[action + 1]), 2)
    work = np.ones((program.size, 8))
    work[layout.ACTION, 0] = 0
    call_from_python(program_address(program, "update", 8), np.array(program.arguments), work, 2)
    np.testing.assert_equal(work[program.rows(layout.FIRST_SLOT)][0, :2], [1, np.nan])


@pytest.mark.parametrize(
    "update",
    [lambda self, x: np.maximum(x, 0), lambda self, x: np.minimum(x, 0), lambda self, x: x.max() + x.min()],
)
def test_no_extreme_hides_a_nan(update):
    program = Program(rule_with(update), 2)
    work = np.ones((program.size, 8))
    work[program.rows(layout.FIRST_SLOT)][0] = np.nan
    call_from_python(program_address(program, "update", 8), np.array(program.arguments), work, 2)
    assert np.isnan(work[program.rows(layout.FIRST_SLOT)][0]).all()


def test_other_numbers_need_no_other_code_and_are_never_stale(monkeypatch):
    rule = rule_with(lambda self, x: x + SCALE)
    before = Program(rule, 2)
    monkeypatch.setitem(globals(), "SCALE", 3.0)
    after = Program(rule, 50)
    assert (before.lines, before.arguments, after.arguments) == (after.lines, [0.5, 2.0], [0.5, 3.0])


@pytest.mark.parametrize(
    ("update", "cause"),
    [
        (lambda self, x: x + np.random.default_rng().random(), "another result each time"),
        (lambda self, x: x + next(COUNTER), "another result each time"),
        (lambda self, x: np.sort(x), "it calls np.sort"),
        (lambda self, x: x if x > 0 else -x, "use np.where"),
        (lambda self, x, reward: x + math.gamma(reward), "code outside NumPy"),
        (lambda self, x: [1 if value > 0 else 0 for value in x], "more than 256 ways"),
        (lambda self, reward: int(reward), "whole number of a float"),
        (lambda self, reward: (reward > 0) + (reward > 1), "adds a single True"),
        (lambda self, reward: ~(reward > 0), "use `not`"),
        (lambda self, action: action & 1, "not True or False"),
        (lambda self, action: (1, 2)[action], "out of range"),
        (lambda self, x: np.where(x > 0)[0], "without the two values"),
        (lambda self, x: operator.setitem(x, list(range(12))[::-1], 1), "by their numbers"),
        (lambda self, x: operator.setitem(np.where(x > 0, 1, 0), 0, 0.5), "array of whole numbers"),
        (lambda self, x: None, "must return the slots x"),
    ],
)
def test_what_cannot_be_compiled_is_named(update, cause):
    with pytest.raises(TypeError, match=f"Mine.update cannot be compiled.*{cause}.*Agent and train"):
        Program(rule_with(update), 12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"slots": "x"}, "slots must be a tuple"),
        ({"slots": ("reward",)}, "none of"),
        ({"slots": ("y",)}, "takes \\['x'"),
    ],
)
def test_mistakes_in_a_rules_names_are_found_at_once(arguments, message):
    with pytest.raises(TypeError, match=message):
        rule_with(lambda self, x: x, **arguments)


def test_parameters_that_are_no_fields_are_refused():
    class Plain(Aspiration):
        def __init__(self, boldness=1.0):
            self.boldness = boldness

    with pytest.raises(TypeError, match=r"Plain keeps \['boldness'\].*@dataclass"):
        simulate("chicken", Plain(2.0))


def test_a_policy_that_is_no_distribution_is_refused():
    with pytest.raises(ValueError, match="not probabilities that sum to 1"):
        simulate("shapley", rule_with(lambda self, x: x))


def test_a_users_rule_opens_without_its_code_and_goes_on_only_with_the_same(tmp_path):
    simulate("chicken", Aspiration(hope=2), steps=10, runs=5, threads=1).save(tmp_path / "run.npz")
    loaded = Recording.load(tmp_path / "run.npz")
    assert isinstance(loaded.rules[0], StoredRule)
    assert loaded.rules[0].parameters == {"speed": 0.1, "hope": 2}
    with pytest.raises(ValueError, match="your own 'Aspiration'"):
        resume(loaded, 10)
    edited = dataclass(frozen=True)(type("Aspiration", (Aspiration,), {"update": lambda self, x: x}))
    with pytest.raises(ValueError, match="and their code"):
        resume(loaded, 10, rules=edited(hope=2))
