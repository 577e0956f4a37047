"""Two alike Q-learners that remember one round, in JAX. Their table is (player, state, action, run)."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.peers.jax_loop import ROUNDS_PER_DRAW, on_every_core, share_out
from benchmarks.peers.jax_rules import STEP_SIZES, draw_action, policy_of
from faq_agents import Rule
from faq_env import RepeatedGame


def variants(
    game: RepeatedGame, rules: Sequence[Rule], runs: int, steps: int
) -> Iterator[Callable[[], list]]:
    """With masks over the whole table, or with indices. Each returns the Q-values, (run, state, action)."""
    rule, (actions, _), runs_each = rules[0], game.shape, share_out(runs)[1]
    payoffs, lanes = jnp.asarray(game.stage.payoffs.reshape(2, -1)), jnp.arange(runs_each)

    def build(masks: bool, rounds: int) -> Callable[[], list]:
        def row_of(table: jax.Array, state: jax.Array) -> jax.Array:
            if masks:
                return sum(jnp.where(state == each, table[:, each], 0) for each in range(game.states))
            return jnp.take_along_axis(table, state[None, None, None], axis=1)[:, 0]

        def play(carried: tuple, draws: jax.Array) -> tuple:
            table, state = carried
            row = row_of(table, state)
            policy = policy_of(rule, (row,), short_cut=True)
            action = draw_action(policy, draws)
            cell, played = action[0] * actions + action[1], action[:, None] == jnp.arange(actions)[:, None]
            value, probability = (jnp.where(played, each, 0).sum(axis=1) for each in (row, policy))
            error = payoffs[:, cell] + rule.gamma * row_of(table, cell).max(axis=1) - value
            change = STEP_SIZES[type(rule)](rule, probability) * error
            if masks:
                visited = (state == jnp.arange(game.states)[:, None])[:, None] & played[:, None]
                return table + jnp.where(visited, change[:, None, None], 0), cell
            return table.at[jnp.arange(2)[:, None], state, action, lanes].add(
                change, unique_indices=True
            ), cell

        initial = jnp.zeros((2, game.states, actions, runs_each)), lanes % game.states
        job = on_every_core(play, initial, 2, runs, steps, rounds)
        return lambda: list(
            np.asarray(job()[0]).transpose(1, 0, 4, 2, 3).reshape(2, -1, game.states, actions)
        )

    for masks, rounds in product((True, False), ROUNDS_PER_DRAW):
        yield build(masks, rounds)
