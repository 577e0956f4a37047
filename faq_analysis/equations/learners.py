"""The flows of gradient learners and of logit responses. Parameters are per action; `Tables` follow."""

import math
from typing import Any

import numpy as np

from faq_agents.jit.caching import cached
from faq_agents.jit.vectors.lanes import inline
from faq_analysis.equations import play
from faq_analysis.equations.play import action_rewards, softmax
from faq_env.support.arrays import Floats, Indices


@cached(play)
def softmax_gradient_rates(
    rates: Floats, logits: Floats, time: float, rate: Floats, entropy: Floats, *tables: Any
) -> None:
    """θ̇_i = rate · x_i (v_i − x·v), with v = u − entropy · log x."""
    offsets, size = tables[0], len(rate)
    policies, values, chances = np.empty(size), np.empty(size), np.empty(tables[1].shape[1])
    for start in range(0, len(logits), size):
        softmax(offsets, logits[start:], policies)
        action_rewards(tables, policies, chances, values)
        for player in range(len(offsets) - 1):
            mean = 0.0
            for action in range(offsets[player], offsets[player + 1]):
                values[action] -= entropy[action] * logits[start + action]
                mean += policies[action] * values[action]
            for action in range(offsets[player], offsets[player + 1]):
                rates[start + action] = rate[action] * policies[action] * (values[action] - mean)


@cached(play)
def response_rates(
    rates: Floats, policies: Floats, time: float, rate: Floats, temperature: Floats, *tables: Any
) -> None:
    """ẋ = rate · (softmax(u / τ) − x)."""
    size = len(rate)
    logits, response, chances = np.empty(size), np.empty(size), np.empty(tables[1].shape[1])
    for start in range(0, len(policies), size):
        action_rewards(tables, policies[start:], chances, logits)
        for action in range(size):
            logits[action] /= temperature[action]
        softmax(tables[0], logits, response)
        for action in range(size):
            rates[start + action] = rate[action] * (response[action] - policies[start + action])


@inline
def _project(offsets: Indices, firmness: Floats, policies: Floats, rates: Floats) -> None:
    """Replace `rates` by the nearest that sum to 0 and have ẋ_i ≥ −firmness · x_i."""
    for player in range(len(offsets) - 1):
        first, end = offsets[player], offsets[player + 1]
        level, was_free = -math.inf, end - first + 1
        while True:
            total, free = 0.0, 0
            for action in range(first, end):
                least = -firmness[action] * max(policies[action], 0.0)
                is_free = rates[action] - level >= least
                total, free = total + (rates[action] if is_free else least), free + is_free
            if not 0 < free < was_free:
                break
            level, was_free = total / free, free
        for action in range(first, end):
            rates[action] = max(rates[action] - level, -firmness[action] * max(policies[action], 0.0))


@cached()
def keep_on_simplex(rates: Floats, policies: Floats, firmness: Floats, offsets: Indices) -> None:
    for start in range(0, len(policies), len(firmness)):
        _project(offsets, firmness, policies[start:], rates[start:])


@inline
def _losing(first: int, end: int, policies: Floats, nash: Floats, gradient: Floats, blur: float) -> float:
    """1 if a player's Nash policy would earn more than its own, and else 0; blurred near the border."""
    shortfall = length = 0.0
    for action in range(first, end):
        shortfall += (nash[action] - policies[action]) * gradient[action]
        length += abs(gradient[action])
    if blur * length == 0:
        return 1.0 if shortfall > 0 else 0.0
    return (1 + math.tanh(shortfall / (blur * length))) / 2


@cached(play)
def ascent_rates(
    rates: Floats,
    states: Floats,
    time: float,
    firmness: Floats,
    blur: float,
    rate: Floats,
    lose_factor: Floats,
    nash: Floats,
    weighted: bool,
    *tables: Any,
) -> None:
    """The gradient u − mean(u), projected. If `weighted`, rises count 1 − x_i times and falls x_i times."""
    offsets, size = tables[0], len(rate)
    chances = np.empty(tables[1].shape[1])
    for start in range(0, len(states), size):
        policies, gradient = states[start:], rates[start:]
        action_rewards(tables, policies, chances, gradient)
        for player in range(len(offsets) - 1):
            first, end = offsets[player], offsets[player + 1]
            mean = 0.0
            for action in range(first, end):
                mean += gradient[action] / (end - first)
            for action in range(first, end):
                gradient[action] -= mean
            speed = rate[first]
            if lose_factor[first] != 1:
                losing = _losing(first, end, policies, nash, gradient, blur)
                # Blurring the time per distance, not the speed, leaves the time of a crossing as it was.
                speed /= 1 - losing + losing / lose_factor[first]
            for action in range(first, end):
                if weighted:
                    gradient[action] *= 1 - policies[action] if gradient[action] > 0 else policies[action]
                gradient[action] *= speed
        _project(offsets, firmness, policies, gradient)
