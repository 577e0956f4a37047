"""The roots of the logit equation in any game."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import wrightomega

from faq_analysis.equilibria.supports import (
    Supports,
    all_supports,
    count_supports,
    pure_equilibria,
    random_supports,
)
from faq_analysis.logit import two_by_two
from faq_analysis.logit.equation import LogitEquation
from faq_analysis.numerics.continuation import Continuation, logits_of, to_point
from faq_env.support.arrays import Floats
from faq_env.support.progress import check_in

MOST_ITERATIONS = 40
# Of a probability in one step. With full steps, a tenth as many starts converge in a cold game.
LONGEST_MOVE = 0.35
FIRST_STARTS = 128
MOST_STARTS = 16_384
MOST_LISTED_SUPPORTS = 400
# Of arithmetic in one of Newton's steps, over all the starts. It bounds the time that a large game takes.
MOST_WORK = 5e7
MOST_JACOBIAN_ENTRIES = 2**18
# While some root has been hit fewer times than this, others like it have probably been missed.
ENOUGH_HITS = 3
# Following a curve costs about as much as this many starts.
STARTS_PER_CURVE = 200


@dataclass(frozen=True, eq=False)
class Roots:
    """`logits` is (root, action). `missing` says that the indices prove the list incomplete."""

    logits: Floats
    indices: list[int]
    complete: bool
    missing: bool = False
    saturated: bool = True


class Tally:
    """The distinct roots so far, and how often each was hit."""

    def __init__(self, equation: LogitEquation) -> None:
        self._equation = equation
        self.roots: list[Floats] = []
        self.indices: list[int] = []
        self.hits: list[int] = []
        self._radii: list[float] = []

    @property
    def lacks_roots(self) -> bool:
        return all(self.indices) and sum(self.indices) != 1

    def add(self, candidates: Floats) -> None:
        place = 0
        while len(candidates):
            check_in()
            if place == len(self.roots):
                self._open(candidates[0])
            apart = abs(np.arcsinh(candidates) - np.arcsinh(self.roots[place])).max(axis=1)
            same = apart <= self._radii[place]
            self.hits[place] += int(same.sum())
            candidates, place = candidates[~same], place + 1

    def _open(self, root: Floats) -> None:
        # Near a bifurcation the errors are flat, and copies of one root lie far apart.
        flattest = abs(np.linalg.eigvals(self._equation.errors(root).jacobian)).min()
        self._radii.append(min(1e-7 + 10 * self._equation.tolerance / max(float(flattest), 1e-300), 1e-3))
        self.roots.append(root)
        self.indices.append(self._equation.index(root))
        self.hits.append(0)


def find_roots(equation: LogitEquation, effort: float = 1.0) -> Roots:
    """`effort` is the share of the usual limit on work that a search may use."""
    rewards = equation.rewards
    if rewards.layout.shape == (2, 2):
        roots = np.array([_polish(equation, root) for root in two_by_two.all_roots(equation)])
        return Roots(roots, [equation.index(root) for root in roots], complete=True)

    tally, unique = Tally(equation), equation.has_one_root()
    tally.add(newton(equation, rewards.log_policies(np.zeros((1, rewards.layout.size)))))
    affordable = MOST_WORK / (rewards.game.payoffs.size + rewards.layout.size**3 / 10)
    most = max(int(effort * min(affordable, MOST_STARTS)), 8)
    saturated = unique or _search(equation, tally, most)
    if tally.lacks_roots:
        _follow_to_partners(equation, tally, most // STARTS_PER_CURVE)
    roots = np.reshape(tally.roots, (-1, rewards.layout.size))
    return Roots(roots, tally.indices, unique and len(roots) == 1, tally.lacks_roots, saturated)


def symmetric_roots(equation: LogitEquation) -> Floats:
    """The roots at which all play alike that Newton's method reaches from such starts."""
    layout, generator = equation.rewards.layout, np.random.default_rng(0)
    count = int(np.clip(MOST_WORK / layout.size**3, 8, 4 * FIRST_STARTS))
    played = np.vstack(
        [np.eye(layout.shape[0], dtype=bool), random_supports(layout.shape[:1], count, generator)]
    )
    logits = _random_logits(played, equation.sharpness[0], generator)
    return newton(equation, equation.rewards.log_policies(np.tile(logits, len(layout.shape))))


def newton(equation: LogitEquation, logits: Floats) -> Floats:
    """The roots that Newton's method reaches from some of these log policies.

    Its steps are taken in x / ε + log x, with ε = τ / (the range of payoffs). The equation is nearly linear
    in x for an action that is played, and in log x for one that is not. So a step lands near the
    equilibrium of the present support, however cold the players are.
    """
    scale = np.maximum(equation.sharpness, 1)
    # An exactly singular matrix would stop the whole batch.
    nudge = np.diag(np.linspace(1e-13, 2e-13, logits.shape[1]))
    roots = []
    for _ in range(MOST_ITERATIONS):
        check_in()
        errors = equation.errors(logits)
        done = abs(errors.values).max(axis=1) <= equation.tolerance
        roots.append(logits[done])
        if done.all():
            break
        logits = logits[~done]
        step = np.linalg.solve(errors.jacobian[~done] - nudge, -errors.values[~done, :, None])[..., 0]
        policies = np.exp(logits)
        step /= np.maximum(abs(policies * step).max(axis=1, keepdims=True) / LONGEST_MOVE, 1)
        weight = scale * policies
        target = (weight + logits + (weight + 1) * step).clip(-4 * scale - 50, 4 * scale + 50)
        weight = wrightomega(target + np.log(scale))
        logits = np.where(weight > 1, np.log(np.maximum(weight, 1) / scale), target - weight)
        logits = equation.rewards.log_policies(logits)
    return np.concatenate(roots)


def _random_logits(played: Supports, sharpness: Floats, generator: np.random.Generator) -> Floats:
    """A start for each support, in which the other actions lie far below."""
    logits = np.log(generator.gamma(1.5, size=played.shape))
    return logits - ~played * (2 + sharpness * generator.uniform(0.05, 0.5, played.shape))


def _polish(equation: LogitEquation, root: Floats) -> Floats:
    """One cold player's response magnifies the rounding in the other's. Newton's method takes that out."""
    polished = newton(equation, root[None])
    return polished[0] if len(polished) else root


def _search(equation: LogitEquation, tally: Tally, most: int) -> bool:
    """Try ever more starts, and say whether they stopped finding rare roots within the `most` allowed."""
    rewards, generator = equation.rewards, np.random.default_rng(0)
    shape, size = rewards.layout.shape, rewards.layout.size
    few = count_supports(shape) <= min(most / 4, MOST_LISTED_SUPPORTS)
    supports = all_supports(shape) if few else pure_equilibria(rewards.game)[:most]
    count, tried = min(max(FIRST_STARTS, len(supports), size**2), most), 0
    while tried < most:
        played = np.concatenate([supports, random_supports(shape, count, generator)])
        logits = _random_logits(played, equation.sharpness, generator)
        if not few:  # Begin right at the pure equilibria: they are too important to leave to chance.
            logits[: len(supports)] = np.where(supports, 0, -2 - equation.sharpness)
        for batch in np.array_split(logits, -(-logits.size * size // MOST_JACOBIAN_ENTRIES)):
            tally.add(newton(equation, rewards.log_policies(batch)))
        if not tally.lacks_roots and min(tally.hits) >= ENOUGH_HITS:
            return True
        tried += len(played)
        count = min(tried, most - tried)
    return False


def _follow_to_partners(equation: LogitEquation, tally: Tally, most: int) -> None:
    """Heat the players until one root is left.

    That root's curve leads back to one of ours. The others' curves join them in pairs, of opposite index.
    """
    rewards = equation.rewards
    hot = np.log(4 + equation.sharpness.max() * rewards.tables.leniency.max() * rewards.game.players)
    heating = np.ones(rewards.layout.size)
    continuation = Continuation(partial(equation.while_heating, heating), hot)
    uniform = rewards.log_policies(np.zeros((1, rewards.layout.size)))
    starts = [(to_point(root, hot), -1) for root in newton(equation.heated(hot * heating), uniform)]
    starts += [(to_point(tally.roots[rare], 0), 1) for rare in np.argsort(tally.hits)[:most]]
    for start, direction in starts:
        end = continuation.follow(start, direction).points[-1:]
        if end[0, -1] == 0:
            tally.add(newton(equation, logits_of(end)))
        if not tally.lacks_roots:
            break
