"""Arithmetic and random numbers on `Lanes`, without branches."""

import math
from typing import Any

from numba.extending import overload

from faq_agents.jit.vectors.lanes import INLINE, Lanes, inline, multiply_add, reinterpret, where
from faq_agents.jit.vectors.tables import gather

TAYLOR = tuple(1 / math.factorial(power) for power in range(14))
LOG2_E = 1 / math.log(2)
# log 2 in two parts, the first so short that its product with an exponent is exact.
LOG_2_HIGH, LOG_2_LOW = 0.6931471803691238, 1.9082149292705877e-10
# Adding this rounds to an integer, and leaves it in the low bits with float64's exponent bias.
ROUNDER = 1.5 * 2.0**52 + 1023
BITS_OF_ONE = 0x3FF0000000000000
BITS_OF_TWO_TO_52, BITS_OF_ROOT_HALF = 0x4330000000000000, 0x3FE6A09E667F3BCD
LARGEST_POWER, LEAST_NORMAL = 709.0, 2.0**-1022
# log m = 2s + s³ · (2/3 + 2s²/5 + …), with s = (m − 1) / (m + 1).
ATANH = tuple(2 / power for power in range(21, 1, -2))
LOW_HALF = 2**32 - 1
SHORT_TABLE = 9


@inline
def maximum(left: Any, right: Any) -> Any:
    return where(left > right, left, right)


@inline
def minimum(left: Any, right: Any) -> Any:
    return where(right > left, left, right)


@inline
def numpy_maximum(left: Any, right: Any) -> Any:
    """Gives a NaN from either side, where `maximum` drops one on the left."""
    return where(left != left, left, maximum(left, right))


@inline
def numpy_minimum(left: Any, right: Any) -> Any:
    return where(left != left, left, minimum(left, right))


@inline
def as_float(whole: Any) -> Any:
    """For integers from 0 to 2^52. AVX2 has no instruction for it."""
    return reinterpret(whole | BITS_OF_TWO_TO_52) - 2.0**52


@inline
def as_whole(value: Any) -> Any:
    """The inverse of `as_float`."""
    return reinterpret(value + 2.0**52) ^ BITS_OF_TWO_TO_52


@inline
def times(whole: Any, factor: int) -> Any:
    """For integers below 2^32, whose product AVX2 finds in one instruction and not in seven."""
    return (whole & LOW_HALF) * (factor & LOW_HALF)


@inline
def exp(power: Any) -> Any:
    """e^power, as accurate as float64 for powers in [−708, 709]. Below that it stays at e^−708."""
    power = maximum(power, -708.0)
    shifted = multiply_add(power, LOG2_E, ROUNDER)
    exponent = shifted - ROUNDER
    r = multiply_add(exponent, -LOG_2_LOW, multiply_add(exponent, -LOG_2_HIGH, power))
    # Estrin's scheme: its parts do not wait for each other, as Horner's would.
    c, r2 = TAYLOR, r * r
    r4 = r2 * r2
    low = multiply_add(_cubic(r, r2, c[4], c[5], c[6], c[7]), r4, _cubic(r, r2, c[0], c[1], c[2], c[3]))
    high = multiply_add(multiply_add(c[13], r, c[12]), r4, _cubic(r, r2, c[8], c[9], c[10], c[11]))
    series = multiply_add(high, r4 * r4, low)
    return series * reinterpret(reinterpret(shifted) << 52)


@overload(math.exp, jit_options=INLINE)
def _exp_of_lanes(power):  # type: ignore[no-untyped-def]
    if isinstance(power, Lanes):
        return lambda power: exp(power)


@inline
def exp_or_infinity(power: Any) -> Any:
    """`exp` for powers that may be too large, as a user's can be."""
    return where(power > LARGEST_POWER, math.inf, exp(power))


@inline
def log(value: Any) -> Any:
    """The natural logarithm, from value = m · 2^e with m between √½ and √2."""
    tiny = value < LEAST_NORMAL
    bits = reinterpret(where(tiny, value * 2.0**54, value))
    biased = (bits + (BITS_OF_ONE - BITS_OF_ROOT_HALF)) >> 52
    exponent = as_float(biased) - 1023.0
    exponent = where(tiny, exponent - 54.0, exponent)
    m = reinterpret(bits - (biased << 52) + BITS_OF_ONE)
    s = (m - 1.0) / (m + 1.0)
    s2 = s * s
    series = multiply_add(s2, ATANH[0], ATANH[1])
    for term in range(2, len(ATANH)):
        series = multiply_add(series, s2, ATANH[term])
    result = multiply_add(exponent, LOG_2_HIGH, multiply_add(exponent, LOG_2_LOW, s * s2 * series) + 2.0 * s)
    outside = where(value == 0.0, -math.inf, where(value > 0.0, value, math.nan))
    return where(value > 0.0, where(math.inf > value, result, outside), outside)


@inline
def _cubic(r: Any, r2: Any, c0: float, c1: float, c2: float, c3: float) -> Any:
    return multiply_add(multiply_add(c3, r, c2), r2, multiply_add(c1, r, c0))


@inline
def uniform(state: Any) -> Any:
    """The next number in (0, 1) of xoshiro256+ (Blackman & Vigna), whose four words are `state`'s rows."""
    first, second, third, fourth = state[0], state[1], state[2], state[3]
    bits = first + fourth
    third = third ^ first
    fourth = fourth ^ second
    state[0] = first ^ fourth
    state[1] = second ^ third
    state[2] = third ^ (second << 17)
    state[3] = (fourth << 45) | (fourth >> 19)
    # The top 52 bits become the fraction of a float in [1, 2): AVX2 cannot convert integers this wide.
    return reinterpret((bits >> 12) | BITS_OF_ONE) - (1 - 2.0**-53)


@inline
def look_up(table: Any, index: Any) -> Any:
    """table[index]. In a short table, comparing with every place is quicker than a load per lane."""
    if len(table) > SHORT_TABLE:
        return gather(table, index)
    found = reinterpret(index)
    for place in range(len(table)):
        found = where(index == place, table[place], found)
    return found
