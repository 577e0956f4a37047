"""Questions about all the lanes of a vector at once."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from faq_agents.jit.vectors.lanes import INLINE, INT32, Intrinsic, Lanes, shuffled


@overload(len, jit_options=INLINE)
def _width(value):  # type: ignore[no-untyped-def]
    if isinstance(value, Lanes):
        width = value.width
        return lambda value: width


@intrinsic(prefer_literal=True)
def lane_numbers(_: Any, width: Any) -> Intrinsic:
    """0, 1, 2, … in a constant number of lanes."""
    result = Lanes(types.uint64, width.literal_value)
    return result(width), lambda *_: result.vector(list(range(result.width)))


@intrinsic
def true_lanes(_: Any, condition: Lanes) -> Intrinsic:
    """An integer with a bit for each lane, which is set where the condition holds."""
    return types.int64(condition), lambda context, builder, _, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(condition.width)), ir.IntType(64)
    )


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Intrinsic:
    """The place of the lowest bit that is set. There must be one."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(
        values[0], ir.IntType(1)(1)
    )


@intrinsic
def largest_lane(_: Any, floats: Lanes) -> Intrinsic:
    return types.float64(floats), lambda context, builder, _, values: _fold(
        builder, values[0], lambda low, high: builder.select(builder.fcmp_ordered(">", low, high), low, high)
    )


@intrinsic
def sum_of_lanes(_: Any, integers: Lanes) -> Intrinsic:
    return types.int64(integers), lambda context, builder, _, values: _fold(builder, values[0], builder.add)


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine the two halves of a vector until one number is left. The width is a power of two."""
    while half := vector.type.count // 2:
        vector = combine(*(shuffled(builder, range(first, first + half), vector) for first in (0, half)))
    return builder.extract_element(vector, INT32(0))
