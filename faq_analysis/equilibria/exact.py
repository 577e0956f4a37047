"""Payoffs as the numbers that their author meant: 0.1 + 0.2 is 3/10, and 0.333… is 1/3."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from faq_env.support.arrays import Floats

# Python's own integers, which never overflow.
Integers = NDArray[np.object_]

# What a little arithmetic leaves in a number, in units of its last place.
ROUNDING_PLACES = 8
# A larger difference is meant, however large the payoffs: it may be all that an offset has left of a game.
MOST_ROUNDING = 1e-9
# About the share of random numbers that are taken for simple fractions.
COINCIDENCE = 1e-4


def rounding(payoffs: Floats) -> Floats:
    """How far from each payoff another may lie, and still be the same number."""
    return np.minimum(ROUNDING_PLACES * np.spacing(abs(payoffs)), MOST_ROUNDING)


def merge_ties(payoffs: Floats) -> Floats:
    """One player's payoffs, with those that differ only by rounding made equal."""
    values, places = np.unique(payoffs.ravel(), return_inverse=True)
    is_new = np.append(True, values[1:] > values[:-1] + rounding(values[:-1]))
    return values[is_new][np.cumsum(is_new) - 1][places].reshape(payoffs.shape)


def as_fractions(payoffs: list[float]) -> list[Fraction]:
    """The simple fractions or short decimals that the floats stand for, or else their exact values.

    >>> [str(fraction) for fraction in as_fractions([0.1 + 0.2, 1 / 3, 1e9 + 0.1])]
    ['3/10', '1/3', '10000000001/10']
    """
    simple = [_simple_fraction(payoff) for payoff in payoffs]
    # A huge payoff has few digits after the point, and may look simple by chance. All of them do not.
    farthest = MOST_ROUNDING if None in simple else math.inf
    return [
        exact if meant is None or abs(meant - exact) > farthest else meant
        for meant, exact in zip(simple, map(Fraction, payoffs), strict=True)
    ]


def _simple_fraction(payoff: float) -> Fraction | None:
    exact = Fraction(payoff)
    if payoff.is_integer() or abs(exact.numerator) < 2**32:
        return exact
    largest_denominator = math.isqrt(int(Fraction(COINCIDENCE) / Fraction(math.ulp(payoff))))
    slack = rounding(np.array(payoff))
    for simple in (exact.limit_denominator(max(largest_denominator, 1)), Fraction(f"{payoff:.12g}")):
        if abs(float(simple) - payoff) <= slack:
            return simple
    typed = f"{payoff:.15g}"
    return Fraction(typed) if float(typed) == payoff else None


def integer_table(table: Floats) -> Integers:
    """(own action, other's action) as positive integers, with the same best replies to every policy."""
    values, places = np.unique(merge_ties(table).ravel(), return_inverse=True)
    fractions = as_fractions(values.tolist())
    denominator = math.lcm(*(fraction.denominator for fraction in fractions))
    integers = np.array([int(fraction * denominator) for fraction in fractions], object)
    gains = integers[places].reshape(table.shape)
    gains -= gains.min(axis=0)
    return gains // (math.gcd(*gains.flat) or 1) + 1
