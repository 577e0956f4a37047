"""SIMD vectors for Numba, so that code written for one run advances many at once.

A `Lanes` value holds one number for each run of a block, and has the usual operators. `rows` views an
array (row, lane) as a list of such values. Every operation is one IEEE operation per lane, with no
fast-math, so a run's bits depend neither on the width nor on its neighbours.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

# Division follows IEEE instead of raising, and arrays go without reference counts.
OPTIONS = {"error_model": "numpy", "_nrt": False}
INLINE = {"forceinline": True, **OPTIONS}
# Python must never call such a function: without the wrappers for that, it compiles in a third less time.
NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
inline = numba.njit(**INLINE, **NO_WRAPPERS)

DOUBLE, INT32 = ir.DoubleType(), ir.IntType(32)
ELEMENTS = {types.float64: DOUBLE, types.uint64: ir.IntType(64), types.boolean: ir.IntType(1)}

# To Numba, an intrinsic is a function from argument types to a signature and a code generator.
Intrinsic = tuple[Any, Callable[..., Any]] | None


class Lanes(types.Type):
    """The Numba type of `width` numbers side by side."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ELEMENTS[self.dtype], self.width)


class Rows(types.Type):
    """The Numba type of a pointer to consecutive `Lanes`."""

    def __init__(self, row: Lanes) -> None:
        self.row = row
        super().__init__(f"Rows({row})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


@register_model(Rows)
class _RowsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, rows: Rows) -> None:
        super().__init__(manager, rows, rows.row.vector.as_pointer())


def shuffled(builder: Any, places: Sequence[int], *vectors: Any) -> Any:
    """These lanes of one vector, or of two laid end to end."""
    return builder.shuffle_vector(vectors[0], vectors[-1], ir.VectorType(INT32, len(places))(list(places)))


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    scalar = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(lanes.vector(ir.Undefined), scalar, INT32(0))
    return shuffled(builder, [0] * lanes.width, first)


def _lanewise(kinds: tuple[Any, ...], emit: Callable[..., Any], dtype: Any = None) -> Intrinsic:
    """An operation on every lane, in which a scalar argument stands for all lanes."""
    lanes = [kind for kind in kinds if isinstance(kind, Lanes)][-1]

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pairs = zip(values, kinds, strict=True)
        return emit(builder, *(_broadcast(context, builder, value, kind, lanes) for value, kind in pairs))

    return Lanes(dtype or lanes.dtype, lanes.width)(*kinds), generate


def _define_operator(symbol: Any, on_floats: str, on_integers: str, comparison: str = "") -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        instruction = getattr(builder, on_floats if left.type.element == DOUBLE else on_integers)
        return instruction(comparison, left, right) if comparison else instruction(left, right)

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Intrinsic:
        return _lanewise((left, right), emit, types.boolean if comparison else None)

    @overload(symbol, jit_options=INLINE)
    def _(left, right):  # type: ignore[no-untyped-def]  # Numba compares this signature with the lambda's.
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return lambda left, right: apply(left, right)


for _definition in (
    (operator.add, "fadd", "add"),
    (operator.sub, "fsub", "sub"),
    (operator.mul, "fmul", "mul"),
    (operator.truediv, "fdiv", ""),
    (operator.xor, "", "xor"),
    (operator.and_, "", "and_"),
    (operator.or_, "", "or_"),
    (operator.lshift, "", "shl"),
    (operator.rshift, "", "lshr"),
    (operator.gt, "fcmp_ordered", "icmp_signed", ">"),
    (operator.ge, "fcmp_ordered", "icmp_signed", ">="),
    (operator.lt, "fcmp_ordered", "icmp_signed", "<"),
    (operator.eq, "fcmp_ordered", "icmp_signed", "=="),
    (operator.ne, "fcmp_unordered", "icmp_signed", "!="),
):
    _define_operator(*_definition)


def _llvm_function(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        vector = values[0].type
        kind = ir.FunctionType(vector, [vector] * len(values))
        return builder.call(
            get_or_insert_function(builder.module, kind, f"{name}.v{vector.count}f64"), values
        )

    return emit


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Intrinsic:
    """left · right + addend, in one instruction where the processor has it."""
    return _lanewise((left, right, addend), _llvm_function("llvm.fmuladd"))


@intrinsic
def nearest_integer(_: Any, value: Any) -> Intrinsic:
    return _lanewise((value,), _llvm_function("llvm.rint"))


def _from_c_library(name: str) -> Any:
    """A function that is called lane by lane, unless the processor has an instruction for it."""

    def emit(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(DOUBLE, [DOUBLE] * len(values))
        function, result = get_or_insert_function(builder.module, kind, name), values[0]
        for lane in map(INT32, range(result.type.count)):
            entry = builder.call(function, [builder.extract_element(value, lane) for value in values])
            result = builder.insert_element(result, entry, lane)
        return result

    chosen = _llvm_function(f"llvm.{name}") if name in ("sqrt", "fabs", "floor", "ceil") else emit
    if name == "pow":
        return intrinsic(lambda _, base, exponent: _lanewise((base, exponent), chosen))
    return intrinsic(lambda _, value: _lanewise((value,), chosen))


# By NumPy's names.
LIBRARY_FUNCTIONS = {
    name: _from_c_library({"absolute": "fabs", "power": "pow"}.get(name, name))
    for name in ("sqrt", "absolute", "floor", "ceil", "power", "tanh", "log1p", "expm1", "sin", "cos")
}


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Intrinsic:
    return _lanewise((condition, chosen, otherwise), ir.IRBuilder.select)


@intrinsic
def reinterpret(_: Any, value: Lanes) -> Intrinsic:
    """The bits of floats as integers, or the other way round."""
    result = Lanes(types.uint64 if value.dtype == types.float64 else types.float64, value.width)
    return result(value), lambda context, builder, _, values: builder.bitcast(values[0], result.vector)


@intrinsic
def filled(_: Any, like: Rows, scalar: Any) -> Intrinsic:
    """`scalar` in every lane, with the type of a row of `like`."""
    return like.row(like, scalar), lambda context, builder, _, values: _broadcast(
        context, builder, values[1], scalar, like.row
    )


@intrinsic(prefer_literal=True)
def rows(_: Any, array: Any, width: Any) -> Intrinsic:
    """A contiguous array (row, lane) as `Rows`. `width` is its number of lanes, and a constant."""
    return _as_rows(array, width, width.literal_value)


@intrinsic
def rows_like(_: Any, array: Any, like: Rows) -> Intrinsic:
    """The same, with as many lanes as other `Rows` have."""
    return _as_rows(array, like, like.row.width)


def _as_rows(array: Any, second_argument: Any, width: int) -> Intrinsic:
    result = Rows(Lanes(array.dtype, width))

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.bitcast(data, result.row.vector.as_pointer())

    return result(array, second_argument), generate


@intrinsic(prefer_literal=True)
def rows_at(_: Any, pointer: Any, width: Any) -> Intrinsic:
    """The same, from a pointer to floats."""
    result = Rows(Lanes(types.float64, width.literal_value))
    return result(pointer, width), lambda context, builder, _, values: builder.bitcast(
        values[0], result.row.vector.as_pointer()
    )


@intrinsic
def _load(_: Any, source: Rows, index: Any) -> Intrinsic:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(builder.gep(values[0], [values[1]]), align=8)

    return source.row(source, types.intp), generate


@intrinsic
def _store(_: Any, target: Rows, index: Any, value: Any) -> Intrinsic:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        row = _broadcast(context, builder, values[2], value, target.row)
        builder.store(_kept_whole(context, builder, row), builder.gep(values[0], [values[1]]), align=8)

    return types.none(target, types.intp, value), generate


def _kept_whole(context: Any, builder: Any, row: Any) -> Any:
    """LLVM turns `rows[i] = where(…, rows[i])` into a masked store, which can be slow without AVX-512."""
    features = context.codegen().magic_tuple()[-1].split(",")
    if "+avx" not in features or "+avx512f" in features or row.type.count == 1:
        return row
    floats = builder.bitcast(row, ir.VectorType(DOUBLE, row.type.count))
    return builder.bitcast(_llvm_function("llvm.arithmetic.fence")(builder, floats), row.type)


@overload(operator.getitem, jit_options=INLINE)
def _get_row(source, index):  # type: ignore[no-untyped-def]
    if isinstance(source, Rows):
        return lambda source, index: _load(source, index)


@overload(operator.setitem, jit_options=INLINE)
def _set_row(target, index, value):  # type: ignore[no-untyped-def]
    if isinstance(target, Rows):
        return lambda target, index, value: _store(target, index, value)


@intrinsic
def row_address(_: Any, source: Rows, index: Any) -> Intrinsic:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.ptrtoint(builder.gep(values[0], [values[1]]), context.get_value_type(types.uintp))

    return types.uintp(source, types.intp), generate


@intrinsic
def numbers(_: Any, source: Rows, index: Any) -> Intrinsic:
    """One row as a pointer to its lanes, for code that takes them one by one."""
    result = types.CPointer(source.row.dtype)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.bitcast(builder.gep(values[0], [values[1]]), context.get_value_type(result))

    return result(source, types.intp), generate


@intrinsic
def lane_count(_: Any, source: Rows) -> Intrinsic:
    return types.intp(source), lambda context, *_: context.get_constant(types.intp, source.row.width)
