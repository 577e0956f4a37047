"""Between vectors and a contiguous table of floats. No index is checked."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from faq_agents.jit.vectors.lanes import DOUBLE, INT32, Intrinsic, Lanes, shuffled

PAIR = ir.VectorType(DOUBLE, 2)


def _places(context: Any, builder: Any, kind: Any, table: Any, index: Any) -> list[Any]:
    """The address of table[index], for each lane."""
    data = context.make_array(kind)(context, builder, table).data
    lanes = map(INT32, range(index.type.count))
    return [builder.gep(data, [builder.extract_element(index, lane)]) for lane in lanes]


@intrinsic
def gather(_: Any, table: Any, index: Lanes) -> Intrinsic:
    """table[index]."""
    result = Lanes(types.float64, index.width)

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        gathered = result.vector(ir.Undefined)
        for lane, place in enumerate(_places(context, builder, table, *given)):
            gathered = builder.insert_element(gathered, builder.load(place), INT32(lane))
        return gathered

    return result(table, index), generate


@intrinsic
def scatter(_: Any, table: Any, index: Lanes, values: Lanes) -> Intrinsic:
    """table[index] = values."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        for lane, place in enumerate(_places(context, builder, table, *given[:2])):
            builder.store(builder.extract_element(given[2], INT32(lane)), place)

    return types.none(table, index, values), generate


@intrinsic
def gather_pairs(_: Any, table: Any, index: Lanes) -> Intrinsic:
    """table[index] and table[index + 1], for the price of one. The width is a power of two."""
    result = types.UniTuple(Lanes(types.float64, index.width), 2)

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        places = _places(context, builder, table, *given)
        parts = [builder.load(builder.bitcast(place, PAIR.as_pointer()), align=8) for place in places]
        while len(parts) > 1:
            neighbours = zip(parts[::2], parts[1::2], strict=True)
            parts = [shuffled(builder, range(2 * low.type.count), low, high) for low, high in neighbours]
        sides = [shuffled(builder, range(side, 2 * index.width, 2), *parts) for side in range(2)]
        return context.make_tuple(builder, result, sides)

    return result(table, index), generate


@intrinsic
def scatter_pairs(_: Any, table: Any, index: Lanes, first: Lanes, second: Lanes) -> Intrinsic:
    """table[index], table[index + 1] = first, second."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        for lane, place in enumerate(_places(context, builder, table, *given[:2])):
            pair = shuffled(builder, (lane, index.width + lane), *given[2:])
            builder.store(pair, builder.bitcast(place, PAIR.as_pointer()), align=8)

    return types.none(table, index, first, second), generate


@intrinsic
def prefetch(_: Any, table: Any, index: Lanes) -> Intrinsic:
    """Begin to bring table[index] into the processor's cache."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        address = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [address, INT32, INT32, INT32])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch")
        for place in _places(context, builder, table, *given):
            # For reading, into the nearest cache, as data.
            builder.call(function, [builder.bitcast(place, address), INT32(0), INT32(3), INT32(1)])

    return types.none(table, index), generate


@intrinsic
def consecutive(_: Any, table: Any, first: Any, like: Lanes) -> Intrinsic:
    """table[first], table[first + 1], … in as many lanes as `like` has."""
    result = Lanes(types.float64, like.width)

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        place = builder.gep(context.make_array(table)(context, builder, given[0]).data, [given[1]])
        return builder.load(builder.bitcast(place, result.vector.as_pointer()), align=8)

    return result(table, types.intp, like), generate
