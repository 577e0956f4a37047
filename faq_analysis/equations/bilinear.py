"""One start of the flow in logits, with its actions on the lanes: for two players, neither lenient."""

import numpy as np

from faq_agents.jit.caching import cached
from faq_agents.jit.vectors import lanes, vector_math
from faq_agents.jit.vectors.lanes import filled, inline, multiply_add, rows
from faq_analysis.equations import lane_play
from faq_analysis.equations.lane_play import weight_of
from faq_analysis.equations.play import Tables
from faq_analysis.numerics.compiled import binding
from faq_analysis.numerics.compiled.binding import WIDTH
from faq_env.support.arrays import Floats, Indices, aligned_zeros

REPLIES_AT_ONCE = 4


def make_strips(tables: Tables) -> Floats:
    """Each player's rewards in turn, as (strip of WIDTH actions, reply, lane), padded with zeros."""
    parts = []
    for table, actions in zip(tables.rewards, np.diff(tables.offsets), strict=True):
        matrix = table.reshape(actions, -1)
        padded = np.pad(matrix, [(0, -actions % WIDTH), (0, -matrix.shape[1] % REPLIES_AT_ONCE)])
        parts.append(padded.reshape(-1, WIDTH, padded.shape[1]).swapaxes(1, 2).ravel())
    return np.concatenate(parts, out=aligned_zeros(sum(map(len, parts))))


@inline
def _multiply(result: Floats, strips: Floats, offsets: Indices, weights: Floats) -> None:
    """Both players' rewards against `weights`. Both arrays have WIDTH to spare, and finite numbers there."""
    entries, row = rows(strips, WIDTH), 0
    for player in range(2):
        for first in range(offsets[player], offsets[player + 1], WIDTH):
            # Four sums at once do not wait for each other.
            one = two = three = four = filled(entries, 0.0)
            for reply in range(offsets[1 - player], offsets[2 - player], REPLIES_AT_ONCE):
                one = multiply_add(weights[np.uintp(reply)], entries[row], one)
                two = multiply_add(weights[np.uintp(reply + 1)], entries[row + 1], two)
                three = multiply_add(weights[np.uintp(reply + 2)], entries[row + 2], three)
                four = multiply_add(weights[np.uintp(reply + 3)], entries[row + 3], four)
                row += REPLIES_AT_ONCE
            rows(result[first:], WIDTH)[0] = (one + two) + (three + four)


@cached(lanes, vector_math, lane_play, binding)
def bilinear_tangent_rates(
    rates: Floats, state: Floats, time: float, gain: Floats, decay: Floats, offsets: Indices, strips: Floats
) -> None:
    """The flow of the logits, followed by that of any small displacements from them."""
    size, room = len(gain), len(gain) + WIDTH
    scratch = np.zeros(3 * room)
    policies, changes, rewards = scratch[:room], scratch[room : 2 * room], scratch[2 * room :]
    for player in range(2):
        logits, policy = state[offsets[player] : offsets[player + 1]], policies[offsets[player] :]
        top = logits[0]
        for logit in logits:
            top = logit if logit > top else top
        for action in range(len(logits)):
            policy[action] = logits[action] - top
    powers = rows(policies, WIDTH)
    for row in range((size + WIDTH - 1) // WIDTH):
        powers[row] = weight_of(powers[row])
    for player in range(2):
        policy, total = policies[offsets[player] : offsets[player + 1]], 0.0
        for weight in policy:
            total += weight
        for action in range(len(policy)):
            policy[action] *= 1 / total

    for first in range(0, len(state), size):
        vector, result = state[first:], rates[first:]
        for player in range(2 if first else 0):
            policy, mean = policies[offsets[player] : offsets[player + 1]], 0.0
            moves, change = vector[offsets[player] :], changes[offsets[player] :]
            for action in range(len(policy)):
                mean += policy[action] * moves[action]
            for action in range(len(policy)):
                change[action] = policy[action] * (moves[action] - mean)
        _multiply(rewards, strips, offsets, changes if first else policies)
        for action in range(size):
            result[action] = gain[action] * rewards[action] - decay[action] * vector[action]
