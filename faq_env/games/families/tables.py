"""Small textbook games with parameters. Each one's defaults give the catalogue's game of the same name."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faq_env.games.game import Game, check_players, check_size
from faq_env.support.arrays import Floats
from faq_env.support.checks import number_in, true_or_false, whole_number

HANDS = ("rock", "paper", "scissors")
CLIMBING = ((11, -30, 0), (-30, 7, 6), (0, 0, 5))


def symmetric_game(row_payoffs: ArrayLike, name: str, actions: Sequence[str]) -> Game:
    """Two players for whom the game looks the same: B = Aᵀ."""
    return Game.from_matrices(row_payoffs, np.transpose(row_payoffs), name=name, actions=[actions] * 2)


def team_game(payoffs: ArrayLike, name: str, actions: Sequence[str]) -> Game:
    """Two players who always get the same payoff: B = A."""
    return Game.from_matrices(payoffs, payoffs, name=name, actions=[actions] * 2)


def rock_paper_scissors(tie: float = 0.0) -> Game:
    """A win pays 1 and a loss −1. A tie pays the first player `tie` and the second −`tie`.

    The game is zero-sum for every `tie`, as in Sato, Akiyama & Farmer (2002), who find chaos in it.

    >>> rock_paper_scissors(tie=0.25).payoffs[:, 0, 0].tolist()
    [0.25, -0.25]
    """
    tie = number_in("tie", tie)
    row = np.array([[tie, -1, 1], [1, tie, -1], [-1, 1, tie]])
    return Game.from_matrices(row, 0.0 - row, name="rock_paper_scissors", actions=[HANDS] * 2)


def pure_coordination(actions: int = 2) -> Game:
    """Both players get 1 if they choose alike, and 0 if not."""
    actions = whole_number("actions", actions, least=2)
    check_size((actions, actions))
    return team_game(np.eye(actions), "pure_coordination", [f"place {place}" for place in range(actions)])


def penalty(k: float = -100.0) -> Game:
    """Two best joint actions, a penalty `k` for mixing them up, and a safe action between them."""
    k = number_in("k", k, "(-inf, 0]")
    return team_game(np.array([[10, 0, k], [0, 2, 0], [k, 0, 10]]), "penalty", ("a", "b", "c"))


def n_player_stag_hunt(players: int = 3, threshold: int | None = None) -> Game:
    """A hare pays 3. The stag pays each hunter 4 if at least `threshold` hunt it (by default all), else 0."""
    hunts = plays_first_action(players)
    needed = len(hunts) if threshold is None else whole_number("threshold", threshold, least=2)
    if needed > len(hunts):
        raise ValueError(f"threshold must be at most the number of players, {len(hunts)}, not {needed}")
    payoffs = np.where(hunts, 4.0 * (hunts.sum(axis=0) >= needed), 3.0)
    return Game(payoffs, "n_player_stag_hunt", [("stag", "hare")] * len(hunts))


def public_goods(players: int = 3, multiplier: float = 1.5) -> Game:
    """Each player keeps 1 or puts it into a pot, which is multiplied and shared equally among all.

    It is a social dilemma when 1 < `multiplier` < `players`.
    """
    gives = plays_first_action(players)
    share = number_in("multiplier", multiplier, "(0, inf)") * gives.sum(axis=0) / len(gives)
    return Game(share + ~gives, "public_goods", [("contribute", "keep")] * len(gives))


def random_game(
    shape: Sequence[int] = (2, 2),
    seed: int | np.random.Generator | None = None,
    *,
    zero_sum: bool = False,
    correlation: float | None = None,
) -> Game:
    """Independent payoffs, uniform in [−1, 1), for players with `shape` actions.

    With `zero_sum`, each cell's mean is taken from its payoffs. With a `correlation` between any two players'
    payoffs in a cell, they are Gaussian with variance 1 / actions, as in Galla & Farmer (2013).

    >>> random_game((2, 3), seed=0) == random_game((2, 3), seed=0)
    True
    """
    if not np.iterable(shape):
        raise TypeError(f"shape must list each player's number of actions, such as (2, 3), not {shape!r}")
    counts = [whole_number("each entry of shape", count, least=1) for count in shape]
    check_size(counts)
    if seed is not None and not isinstance(seed, np.random.Generator):
        seed = whole_number("seed", seed)
    generator, zero_sum = np.random.default_rng(seed), true_or_false("zero_sum", zero_sum)
    if correlation is None:
        payoffs = generator.uniform(-1, 1, (len(counts), *counts))
        return Game(_without_cell_means(payoffs) if zero_sum else payoffs, "random")
    if zero_sum:
        raise ValueError(
            "give zero_sum or correlation, not both: for two players, correlation=-1 is zero-sum"
        )
    rivals = len(counts) - 1
    correlation = number_in("correlation", correlation, f"[{-1 / max(rivals, 1)}, 1]")
    draws = generator.normal(0, np.mean(counts) ** -0.5, (len(counts), *counts))
    # A cell's mean and the deviations from it are independent, so each can be scaled by itself.
    common = math.sqrt(1 + rivals * correlation) * draws.mean(axis=0)
    return Game(common + math.sqrt(1 - correlation) * _without_cell_means(draws), "random")


def _without_cell_means(payoffs: Floats) -> Floats:
    deviations = payoffs - payoffs.mean(axis=0)
    # Rounding would leave sums of 1e-16.
    deviations[-1] = -deviations[:-1].sum(axis=0)
    return deviations


def plays_first_action(players: int) -> NDArray[np.bool_]:
    """For players with two actions each, whether player p plays its first: (p, a0, a1, …)."""
    players = whole_number("players", players, least=2)
    check_players(players)
    check_size((2,) * players)
    return np.indices((2,) * players, dtype=np.int8) == 0
