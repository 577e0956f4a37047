"""Who sits in the other seats: fixed policies, or agents that learn."""

import functools
import inspect
import reprlib
from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike, NDArray

from faq_env.envs.rounds import Feedback
from faq_env.games.any_game import AnyGame
from faq_env.games.strategies import strategy
from faq_env.support.arrays import Floats, Indices
from faq_env.support.checks import checked_policy


@runtime_checkable
class Learner(Protocol):
    """What an environment asks of an opponent that learns. Every `faq_agents.Agent` is one.

    If it has a true `needs_action_rewards`, `update` also gets the keyword `action_rewards`, and in a game
    with states `action_observations`, if it takes that. There it observes integers, even with `one_hot`.
    """

    def act(self, observation: Any) -> int: ...

    def update(
        self, observation: Any, action: int, reward: float, terminated: bool, next_observation: Any
    ) -> None: ...

    def reseed(self, seed: int) -> None: ...


Opponents = Sequence[Learner | ArrayLike | str] | None


def seat_opponents(game: AnyGame, player: int, opponents: Opponents) -> dict[int, Learner | Floats]:
    """Each other player's learner or policy, by seat. The default policy is uniform."""
    counts = {seat: count for seat, count in enumerate(game.shape) if seat != player}
    if opponents is None:
        return {seat: np.full(count, 1 / count) for seat, count in counts.items()}
    message = (
        f"opponents must list a policy or an agent for each of the other players, {list(counts)}, "
        f"as in [[0.5, 0.5]], not {reprlib.repr(opponents)}"
    )
    if not isinstance(opponents, list | tuple | np.ndarray):
        raise TypeError(message)
    if len(opponents) != len(counts):
        raise ValueError(message)
    return {seat: _checked_opponent(game, seat, one) for seat, one in zip(counts, opponents, strict=True)}


def draw_seed(generator: np.random.Generator) -> int:
    return int(generator.integers(2**63))


def opponents_generator(np_random: np.random.Generator) -> np.random.Generator:
    """A stream apart from `np_random`, which is the very stream of a learner that has the same seed."""
    return np.random.default_rng(draw_seed(np_random))


class CopyStreams:
    """A uniform number for each copy of an environment. Copies that were seeded together share a generator.

    A generator keeps drawing for copies that have since got another, so that the rest see no change.
    """

    def __init__(self, copies: int) -> None:
        self._copies = copies
        self._streams: list[tuple[np.random.Generator, Indices]] = []

    def assign(self, generator: np.random.Generator, chosen: NDArray[np.bool_]) -> None:
        streams = [*self._streams, (generator, np.flatnonzero(chosen))]
        served = np.zeros(self._copies, bool)
        self._streams = []
        for stream, copies in reversed(streams):
            if not served[copies].all():
                self._streams.insert(0, (stream, copies))
                served[copies] = True

    def uniform(self) -> Floats:
        if len(self._streams) == 1:
            return self._streams[0][0].random(self._copies)
        draws = np.empty(self._copies)
        for stream, copies in self._streams:
            draws[copies] = stream.random(len(copies))
        return draws


def needs_action_rewards(learner: Learner) -> bool:
    return getattr(learner, "needs_action_rewards", False)


def teach(learner: Learner, step: tuple[Any, int, float, bool, Any], feedback: Feedback) -> None:
    """Let anyone's agent learn from a round. `step` holds the arguments that every `update` takes."""
    extra: dict[str, Any] = feedback if needs_action_rewards(learner) else {}
    if len(extra) > 1 and not _takes_action_observations(getattr(learner.update, "__func__", learner.update)):
        extra = {"action_rewards": extra["action_rewards"]}
    learner.update(*step, **extra)


@functools.lru_cache(maxsize=64)
def _takes_action_observations(update: Callable[..., Any]) -> bool:
    parameters = inspect.signature(update).parameters.values()
    return any(each.name == "action_observations" or each.kind is each.VAR_KEYWORD for each in parameters)


def _checked_opponent(game: AnyGame, seat: int, opponent: Any) -> Learner | Floats:
    name, actions = f"the opponent in seat {seat}", game.shape[seat]
    if isinstance(opponent, str):
        opponent = strategy(game, opponent, seat)
    if isinstance(opponent, Learner):
        if (space := getattr(opponent, "action_space", Discrete(actions))) != Discrete(actions):
            raise ValueError(f"{name} must have the action space {Discrete(actions)}, not {space}")
        space, needed = getattr(opponent, "observation_space", None), Discrete(game.observation_counts[seat])
        if game.has_states and space not in (None, needed):
            raise ValueError(f"{name} must have the observation space {needed}, or None, not {space}")
        return opponent
    try:
        policy = checked_policy(name, opponent, actions)
    except TypeError:
        raise TypeError(
            f"{name} must be a policy, or an agent with act, update and reseed, not {reprlib.repr(opponent)}"
        ) from None
    if policy.ndim != 1 and policy.shape != game.policy_shapes[seat]:
        table = f" or a table of the shape {game.policy_shapes[seat]}" if game.has_states else ""
        raise ValueError(
            f"{name} must be one vector of probabilities{table}, not of the shape {policy.shape}"
        )
    policy.flags.writeable = False
    return policy
