"""The loop that every JAX peer shares: float64, `scan` under `pmap` with a device per core, the quicker "rbg"
generator, and nothing recorded on the way.
"""

import os
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from faq_env.support.machine import available_cores

os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={available_cores()}"
jax.config.update("jax_enable_x64", True)

ROUNDS_PER_DRAW = (1, 100)


def share_out(runs: int) -> tuple[int, int]:
    """The devices to use, and the runs on each."""
    devices = min(jax.device_count(), runs)
    return devices, -(-runs // devices)


def on_every_core(play: Callable, initial: Any, players: int, runs: int, steps: int, rounds: int) -> Callable:
    """A job that calls `play(carried, draws)` `steps` times, and draws for `rounds` rounds at once."""
    devices, runs_each = share_out(runs)
    keys = jax.random.split(jax.random.key(0, impl="rbg"), devices)
    initial = jax.tree.map(lambda array: jnp.stack([array] * devices), initial)

    def play_several(carried: Any, key: jax.Array) -> tuple[Any, None]:
        draws = jax.random.uniform(key, (rounds, players, runs_each), jnp.float64)
        return jax.lax.scan(lambda *given: (play(*given), None), carried, draws)[0], None

    def play_all(carried: Any, key: jax.Array) -> Any:
        return jax.lax.scan(play_several, carried, jax.random.split(key, steps // rounds))[0]

    compiled = jax.pmap(play_all, devices=jax.devices()[:devices])
    return lambda: compiled(initial, keys)
