"""The learners of `simulate` in JAX, without states. The game's shape and the rules are constants."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.peers.jax_loop import ROUNDS_PER_DRAW, on_every_core, share_out
from benchmarks.peers.jax_rules import Slots, draw_action, learn, policy_of
from faq_agents import LearningRule
from faq_agents.rules.base import rules_for_game
from faq_agents.runs.starts import initial_slots
from faq_env import Game

# Slots that the JAX rules do without, and those that hold one number for all runs.
UNUSED, COUNTERS = ("following", "opening", "rounds"), ("experience", "visits")


def variants(
    game: Game, rules: Sequence[LearningRule], runs: int, steps: int
) -> Iterator[Callable[[], list]]:
    """Ways to run the same job from a level of 0. Each returns every player's first slot, (run, action)."""
    alike = len(set(game.shape)) == len(set(rules)) == 1
    groups = [slice(0, game.players)] if alike else [slice(p, p + 1) for p in range(game.players)]
    payoffs = jnp.asarray(game.payoffs.reshape(game.players, -1))
    strides = np.cumprod([1, *game.shape[:0:-1]])[::-1].tolist()
    rules, first_slots = rules_for_game(rules, game), initial_slots(game, rules, None, 0.0, None)

    def begin(group: slice) -> Slots:
        shape = (group.stop - group.start, game.shape[group.start], share_out(runs)[1])
        slots = {name: values for name, values in first_slots[group.start].items() if name not in UNUSED}
        return tuple(
            jnp.asarray(values[0, 0]) if name in COUNTERS else jnp.broadcast_to(values.T, shape)
            for name, values in slots.items()
        )

    def rewards(group: slice, actions: list, cell: jax.Array) -> jax.Array:
        others = jnp.arange(game.shape[group.start])[:, None]
        players = range(group.start, group.stop)
        return jnp.stack([payoffs[p][cell + (others - actions[p]) * strides[p]] for p in players])

    def build(short_cut: bool, rounds: int) -> Callable[[], list]:
        def play(carried: list, draws: jax.Array) -> list:
            seats = [(group, rules[group.start], slots) for group, slots in zip(groups, carried, strict=True)]
            policies = [policy_of(rule, slots, short_cut) for _, rule, slots in seats]
            chosen = [
                draw_action(policy, draws[group]) for policy, group in zip(policies, groups, strict=True)
            ]
            actions = [action for together in chosen for action in together]
            cell = sum(action * stride for action, stride in zip(actions, strides, strict=True))
            return [
                learn(
                    rule,
                    slots,
                    policy,
                    action,
                    payoffs[group][:, cell][:, None],
                    rewards(group, actions, cell),
                    short_cut,
                )
                for (group, rule, slots), policy, action in zip(seats, policies, chosen, strict=True)
            ]

        job = on_every_core(play, [begin(group) for group in groups], game.players, runs, steps, rounds)
        return lambda: [
            values.reshape(-1, values.shape[-1])
            for slots in job()
            for values in np.asarray(slots[0]).transpose(1, 0, 3, 2)
        ]

    for short_cut, rounds in product((False, True) if 2 in game.shape else (False,), ROUNDS_PER_DRAW):
        yield build(short_cut, rounds)
