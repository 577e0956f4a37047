"""Polishing a guess at an equilibrium, and checking it action by action, for any number of players."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import lstsq

from faq_env.support.arrays import Floats, Indices, PerPlayer
from faq_env.support.layout import Layout, join
from faq_env.support.progress import check_in

# A gain below this share of the payoff differences that add up to it is rounding.
NO_GAIN = 1e-13
MOST_ITERATIONS = 25
# Newton's method has left the simplex for good when a probability is this large.
ASTRAY = 10
# It keeps the equations' scales finite as a probability tends to zero.
LEAST_CHANCE = 1e-40
# A guess's probability below one of these may stand for a zero.
FLOORS = (1e-4, 1e-7, 1e-10, 1e-14, 0)


def supports_of(policies: PerPlayer) -> list[Indices]:
    return [np.flatnonzero(policy) for policy in policies]


def table_against(payoffs: Floats, player: int, supports: Sequence[Indices]) -> Floats:
    """(each action of the player, joint action of the others in their supports)."""
    actions = np.arange(payoffs.shape[1 + player])
    table = payoffs[player][np.ix_(*supports[:player], actions, *supports[player + 1 :])]
    return np.moveaxis(table, player, 0).reshape(len(actions), -1)


def joint_chances(policies: Sequence[Floats]) -> Floats:
    """The probability of each joint action, with the last player's changing fastest."""
    chances = np.ones(1)
    for policy in policies:
        chances = np.outer(chances, policy).ravel()
    return chances


def faced_by_each(payoffs: Floats, policies: PerPlayer) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Each player's policy, its table against the others' supports, and the chances of the columns."""
    supports = supports_of(policies)
    played = [policy[support] for policy, support in zip(policies, supports, strict=True)]
    for player, policy in enumerate(policies):
        chances = joint_chances(played[:player] + played[player + 1 :])
        yield policy, table_against(payoffs, player, supports), chances


def is_equilibrium(payoffs: Floats, policies: PerPlayer) -> bool:
    """Whether no action earns more than one that is played, however seldom.

    Actions are compared in pairs, so neither an offset nor a third action's huge payoff can hide a gain.
    """
    for policy, table, chances in faced_by_each(payoffs, policies):
        for played in table[policy > 0]:
            check_in()
            gains = table - played
            if (gains @ chances > NO_GAIN * (abs(gains) @ chances)).any():
                return False
    return True


def equilibrium_near(payoffs: Floats, guess: PerPlayer) -> PerPlayer | None:
    """A checked equilibrium that plays the guess's actions, or its likelier ones."""
    tried = set()
    for floor in FLOORS:
        start = _without_rare_actions(guess, floor)
        if (count := np.count_nonzero(join(start))) not in tried:
            tried.add(count)
            if (found := equilibrium_from(payoffs, start)) is not None:
                return found
    return None


def equilibrium_from(payoffs: Floats, start: PerPlayer) -> PerPlayer | None:
    """The checked equilibrium, if any, that Newton's method reaches with the start's actions."""
    policies = _equalise(payoffs, start)
    if policies is None or join(policies).min() < -1e-9:
        return None
    # In a degenerate game, a probability that should be zero comes out as rounding of either sign.
    trimmed = _without_rare_actions(policies, 1e-14)
    for candidate in (trimmed, _without_rare_actions(policies, 0)):
        if is_equilibrium(payoffs, candidate):
            return candidate
    return None


def _without_rare_actions(policies: PerPlayer, floor: float) -> PerPlayer:
    kept = (np.where(policy > floor * policy.max(), policy, 0) for policy in policies)
    return tuple(policy / policy.sum() for policy in kept)


def _equalise(payoffs: Floats, start: PerPlayer) -> PerPlayer | None:
    """Weights, perhaps negative, at which each player earns the same by all the start's actions."""
    supports = supports_of(start)
    layout = Layout([len(support) for support in supports])
    tables = [_differences(table[np.ix_(*supports)], player) for player, table in enumerate(payoffs)]
    weights = join([policy[support] for policy, support in zip(start, supports, strict=True)])
    last_error = np.inf
    for _ in range(MOST_ITERATIONS):
        check_in()
        errors, jacobian = _linearise(tables, layout, weights)
        error = abs(errors).max()
        if error < NO_GAIN / 100 or last_error / 2 < error < NO_GAIN / 4:
            break
        # Equal columns let a probability of 1e-12 be found to as many digits as one of 0.5.
        scales = abs(jacobian).max(axis=0)
        step = lstsq(jacobian / scales, errors, cond=1e-14, lapack_driver="gelsy")[0] / scales
        weights, last_error = weights - step, error
        if not abs(weights).max() < ASTRAY:
            return None
        if (abs(step) <= NO_GAIN * abs(weights)).all():
            break
    policies = tuple(np.zeros(len(policy)) for policy in start)
    for policy, support, played in zip(policies, supports, layout.split(weights), strict=True):
        policy[support] = played
    return policies if all(policy.max() > 0 for policy in policies) else None


def _differences(table: Floats, player: int) -> Floats:
    """The player's other actions' payoffs less those of its most ordinary one, with its axis first."""
    table = np.moveaxis(table, player, 0)
    oddness = abs(table - np.median(table, axis=0)).reshape(len(table), -1).max(axis=1)
    return np.delete(table, oddness.argmin(), axis=0) - table[oddness.argmin()]


def _linearise(tables: list[Floats], layout: Layout, weights: Floats) -> tuple[Floats, Floats]:
    """Each player's sum less 1 and its differences in reward, relative to their terms; and the Jacobian."""
    policies = layout.split(weights)
    errors, jacobian = np.zeros(layout.size), np.zeros((layout.size, layout.size))
    for player, (table, place) in enumerate(zip(tables, layout.slices, strict=True)):
        errors[place.start], jacobian[place.start, place] = policies[player].sum() - 1, 1
        if not len(table):
            continue
        rows = slice(place.start + 1, place.stop)
        others = policies[:player] + policies[player + 1 :]
        columns = layout.slices[:player] + layout.slices[player + 1 :]
        flat, chances = table.reshape(len(table), -1), joint_chances(others)
        sizes = abs(flat) @ np.maximum(abs(chances), LEAST_CHANCE)
        sizes[sizes == 0] = 1
        errors[rows] = flat @ chances / sizes
        for other, column in enumerate(columns):
            by_action = np.moveaxis(table, 1 + other, 1).reshape(len(table), len(others[other]), -1)
            slopes = by_action @ joint_chances(others[:other] + others[other + 1 :])
            jacobian[rows, column] = slopes / sizes[:, None]
    return errors, jacobian
