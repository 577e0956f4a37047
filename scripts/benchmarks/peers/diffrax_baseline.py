"""The equations in Diffrax, in float64, with many starts or games shared among the cores."""

import diffrax
import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.peers import jax_loop  # noqa: F401  It gives JAX a device per core, and float64.

METHODS = diffrax.Tsit5(), diffrax.Dopri8()


def solve(velocity, method, tolerance, start, end, saved=None, stop=None):
    """The states at the times `saved`, or else at the `end` or where `stop(state)` first holds."""
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(lambda time, state, _: velocity(state)),
        method,
        0.0,
        end,
        None,
        start,
        saveat=diffrax.SaveAt(t1=True) if saved is None else diffrax.SaveAt(ts=saved),
        stepsize_controller=diffrax.PIDController(tolerance, tolerance),
        event=stop and diffrax.Event(lambda t, y, args, **_: stop(y)),
        adjoint=diffrax.ForwardMode(),
        max_steps=None,
    )
    return solution.ys[0] if saved is None else solution.ys


def on_every_core(function, *arrays, together=True):
    """A job that calls `function(tolerance, *rows)` for each row: in lockstep, or one after another."""

    def share(tolerance, *parts):
        def one(rows):
            return function(tolerance, *rows)

        return jax.vmap(one)(parts) if together else jax.lax.map(one, parts)

    cores, count = jax.device_count(), len(arrays[0])
    padded = np.arange(count + -count % cores) % count
    parts = [array[padded].reshape(cores, -1, *array.shape[1:]) for array in arrays]
    compiled = jax.pmap(share, in_axes=(None, *[0] * len(parts)))
    return lambda tolerance: np.concatenate(compiled(tolerance, *parts))[:count]


def logit_velocity(payoffs, temperature):
    tables = jnp.stack([payoffs[0], payoffs[1].T]) / temperature
    return lambda logits: jnp.einsum("pab,pb->pa", tables, jax.nn.softmax(logits)[::-1]) - logits


def q_velocity(payoffs, rule):
    """Of Q-learning's mean field, in Q / τ."""
    tables = jnp.stack([payoffs[0], payoffs[1].T]) / rule.temperature

    def velocity(logits):
        policies = jax.nn.softmax(logits)
        targets = jnp.einsum("pab,pb->pa", tables, policies[::-1]) + rule.gamma * logits.max(1, keepdims=True)
        return rule.alpha * policies * (targets - logits)

    return velocity


def repeated_velocity(payoffs, temperature, gamma):
    """In a repeated game with a memory of one round. Logits are (player, state, action)."""

    def velocity(logits):
        first, second = jax.nn.softmax(logits)
        moves = (first[:, :, None] * second[:, None]).reshape(len(first), -1)
        values = jnp.linalg.solve(jnp.eye(len(moves)) - gamma * moves, moves @ payoffs.reshape(2, -1).T)
        worth = payoffs + gamma * values.T.reshape(payoffs.shape)
        q_values = jnp.stack([second @ worth[0].T, first @ worth[1]])
        return (q_values - q_values[..., :1]) / temperature - logits

    return velocity


def paths(velocity, method, logits, times):
    def path(tolerance, start):
        return jax.nn.softmax(solve(velocity, method, tolerance, start, times[-1], saved=times))

    return on_every_core(path, logits)


def basins(velocity, method, logits, attractors, time):
    """Each start's attractor, of which it stops within 0.001."""

    def distances(logits):
        return jnp.linalg.norm((jax.nn.softmax(logits) - attractors).reshape(len(attractors), -1), axis=1)

    def label(tolerance, start):
        end = solve(velocity, method, tolerance, start, time, stop=lambda y: distances(y).min() < 1e-3)
        return distances(end).argmin()

    return on_every_core(label, logits)


def largest_exponent(velocity, method, logits, time):
    """The displacement is rescaled after each unit of time."""

    def both(state):
        return jnp.stack(jax.jvp(velocity, (state[0],), (state[1],)))

    @jax.jit
    def exponent(tolerance):
        def unit(state, _):
            point, displacement = solve(both, method, tolerance, state, 1.0)
            displacement -= displacement.mean(axis=1, keepdims=True)
            length = jnp.linalg.norm(displacement)
            return jnp.stack([point, displacement / length]), jnp.log(length)

        return jax.lax.scan(unit, jnp.stack([logits, jnp.cos(logits)]), length=time)[1][1:].mean()

    return lambda tolerance: float(exponent(tolerance))


def settled(method, payoffs, temperatures, logits, time):
    """Whether each game's path comes to rest. In lockstep, all would wait for the chaotic ones."""

    def settles(tolerance, payoffs, temperature, start):
        velocity = logit_velocity(payoffs, temperature)

        def rests(logits):
            return abs(velocity(logits)).max() < 1e-2

        return rests(solve(velocity, method, tolerance, start, time, stop=rests))

    return on_every_core(settles, payoffs, temperatures, logits, together=False)
