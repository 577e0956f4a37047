"""The learners of `simulate`, as a careful JAX user would write them: the peer in simulation.py.

It uses float64, `scan` under `pmap` with one device per core, and the quicker "rbg" generator. The game's
shape and the rules are constants of the compiled code, and nothing is recorded on the way.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np

from faq_agents import FAQ, AllActions, QLearning, RepeatedUpdate, Rule
from faq_env import Game
from faq_env.support.machine import available_cores

os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={available_cores()}"
jax.config.update("jax_enable_x64", True)

STEP_SIZES = {
    QLearning: lambda rule, x: rule.alpha,
    AllActions: lambda rule, x: rule.alpha,
    FAQ: lambda rule, x: rule.alpha * jnp.minimum(rule.beta / x, 1),
    RepeatedUpdate: lambda rule, x: -jnp.expm1(np.log1p(-rule.alpha) / x),
}
ROUNDS_PER_DRAW = (1, 100)

# Players that are alike share arrays (player, action, run): Q-values, then any that leniency needs.
Memory = tuple[jax.Array, ...]


def choose(rule: Rule, q: jax.Array, draw: jax.Array, short_cut: bool) -> tuple[jax.Array, jax.Array]:
    """The policy (player, action, run), and the action drawn (player, run)."""
    if short_cut and q.shape[1] == 2:
        if rule.epsilon is None:
            first = 1 / (1 + jnp.exp((q[:, 1] - q[:, 0]) / rule.temperature))
        else:
            first = 0.5 + (1 - rule.epsilon) / 2 * jnp.sign(q[:, 0] - q[:, 1])
        return jnp.stack([first, 1 - first], axis=1), (draw >= first).astype(int)
    shortfall = q - q.max(axis=1, keepdims=True)
    weights = jnp.exp(shortfall / rule.temperature) if rule.epsilon is None else (shortfall == 0) * 1.0
    policy = weights / weights.sum(axis=1, keepdims=True)
    if rule.epsilon is not None:
        policy = rule.epsilon / q.shape[1] + (1 - rule.epsilon) * policy
    action, below = jnp.zeros(draw.shape, int), 0.0
    for index in range(q.shape[1] - 1):
        below += policy[:, index]
        action += draw >= below
    return policy, action


def learn(
    rule: Rule, memory: Memory, policy: jax.Array, action: jax.Array, reward: jax.Array, short_cut: bool
) -> Memory:
    """`reward` is (player, 1, run) or, for `AllActions`, (player, action, run)."""
    step_size, (q, *lenient) = STEP_SIZES[type(rule)], memory
    if short_cut and q.shape[1] == 2 and not lenient and not rule.updates_all_actions:
        second = action == 1
        error = (
            reward[:, 0] + rule.gamma * jnp.maximum(q[:, 0], q[:, 1]) - jnp.where(second, q[:, 1], q[:, 0])
        )
        change = step_size(rule, jnp.where(second, policy[:, 1], policy[:, 0])) * error
        return (
            jnp.stack([q[:, 0] + jnp.where(second, 0, change), q[:, 1] + jnp.where(second, change, 0)], 1),
        )
    updated = rule.updates_all_actions or action[:, None] == jnp.arange(q.shape[1])[:, None]
    if lenient:
        count, largest = lenient
        reward = jnp.where(updated, jnp.where(count == 0, reward, jnp.maximum(largest, reward)), largest)
        count += updated
        updated = count == rule.leniency
        lenient = [jnp.where(updated, 0, count), reward]
    error = reward + rule.gamma * q.max(axis=1, keepdims=True) - q
    return q + jnp.where(updated, step_size(rule, policy) * error, 0), *lenient


def variants(game: Game, rules: Sequence[Rule], runs: int, steps: int) -> Iterator[Callable[[], list]]:
    """Ways to run the same job from Q = 0. Each returns the players' last Q-values, (run, action)."""
    alike = len(set(game.shape)) == len(set(rules)) == 1
    groups = [slice(0, game.players)] if alike else [slice(p, p + 1) for p in range(game.players)]
    payoffs = jnp.asarray(game.payoffs.reshape(game.players, -1))
    strides = np.cumprod([1, *game.shape[:0:-1]])[::-1].tolist()
    devices = min(jax.device_count(), runs)
    own_runs = -(-runs // devices)
    initial = [
        (jnp.zeros((devices, own.stop - own.start, game.shape[own.start], own_runs)),)
        * (3 if rules[own.start].leniency > 1 else 1)
        for own in groups
    ]
    keys = jax.random.split(jax.random.key(0, impl="rbg"), devices)

    def rewards(own: slice, actions: list, cell: jax.Array) -> jax.Array:
        if not rules[own.start].updates_all_actions:
            return payoffs[own][:, cell][:, None]
        others = jnp.arange(game.shape[own.start])[:, None]
        return jnp.stack(
            [payoffs[p][cell + (others - actions[p]) * strides[p]] for p in range(own.start, own.stop)]
        )

    def build(short_cut: bool, rounds: int) -> Callable[[], list]:
        def play(memories: list, draws: jax.Array) -> tuple[list, None]:
            seats = list(zip(groups, memories, strict=True))
            choices = [choose(rules[own.start], memory[0], draws[own], short_cut) for own, memory in seats]
            actions = [action for _, together in choices for action in together]
            cell = sum(action * stride for action, stride in zip(actions, strides, strict=True))
            return [
                learn(rules[own.start], memory, *choice, rewards(own, actions, cell), short_cut)
                for (own, memory), choice in zip(seats, choices, strict=True)
            ], None

        def play_several(memories: list, key: jax.Array) -> tuple[list, None]:
            draws = jax.random.uniform(key, (rounds, game.players, own_runs), jnp.float64)
            return jax.lax.scan(play, memories, draws)[0], None

        def play_all(memories: list, key: jax.Array) -> list:
            return jax.lax.scan(play_several, memories, jax.random.split(key, steps // rounds))[0]

        compiled = jax.pmap(play_all, devices=jax.devices()[:devices])
        return lambda: [
            own.reshape(-1, own.shape[-1])
            for together in compiled(initial, keys)
            for own in np.asarray(together[0]).transpose(1, 0, 3, 2)
        ]

    for short_cut, rounds in product((False, True) if 2 in game.shape else (False,), ROUNDS_PER_DRAW):
        yield build(short_cut, rounds)
