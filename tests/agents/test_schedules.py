from dataclasses import dataclass

import numpy as np
import pytest

from faq_agents import FAQ, Agent, LearningRule, Schedule, softmax, train
from faq_env import parallel_env


@pytest.mark.parametrize(("interpolation", "middle"), [("linear", 2.5), ("geometric", 2.0)])
def test_a_schedule_passes_through_its_points_and_holds(interpolation, middle):
    schedule = Schedule([10, 20, 40], [1, 4, 1], interpolation)
    assert schedule([0, 10, 15, 20, 30, 40, 99]) == pytest.approx([1, 1, middle, 4, middle, 1, 1])
    for step in (5, 10, 17, 20, 33, 40):
        assert schedule.relative_slope(step) == pytest.approx(
            np.log(schedule(step + 1e-6) / schedule(step)) / 1e-6, abs=1e-6
        )


def test_a_scheduled_alpha_gives_a_scheduled_rate():
    assert FAQ(alpha=Schedule([0, 9], [1, 0.5]), beta=0.5, leniency=2).rate == Schedule([0, 9], [0.25, 0.125])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [1]), "a value for each step"),
        (([], []), "a value for each step"),
        (([1, 1], [1, 2]), "must rise"),
        (([0, 1], [1, 0], "geometric"), "above 0"),
        (([0, 1], [1, 2], "geometrical"), "Did you mean 'geometric'"),
    ],
)
def test_bad_schedules_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Schedule(*arguments)


class Leaning(LearningRule):
    slots = ("logits",)

    def policy(self, logits):
        return softmax(logits)

    def update(self, logits):
        return logits + self.alpha * np.array([1, 0])


@dataclass(frozen=True, slots=True)
class Slotted(Leaning):
    alpha: float


@dataclass(frozen=True)
class Doubling(Leaning):
    half: float

    def __post_init__(self):
        object.__setattr__(self, "alpha", 2 * self.half)


@pytest.mark.parametrize("rule", [Slotted(Schedule([0, 2], [2, 0])), Doubling(Schedule([0, 2], [1, 0]))])
def test_a_rules_schedules_are_read_wherever_its_dataclass_keeps_them(rule):
    env = parallel_env("chicken")
    agents = {name: Agent(rule, env.action_space(name)) for name in env.possible_agents}
    train(env, agents, steps=5)
    assert agents["player_0"].slots["logits"].tolist() == [2 + 1, 0]


def test_a_schedule_that_is_no_field_is_refused():
    class Undeclared(Leaning):
        alpha = Schedule([0, 2], [2, 0])

    with pytest.raises(TypeError, match=r"Undeclared keeps \['alpha'\]"):
        Agent(Undeclared(), parallel_env("chicken").action_space("player_0"))
