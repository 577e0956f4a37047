"""Hints to the compiler. None changes a result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import alloca_once, get_or_insert_function
from numba.extending import intrinsic

from faq_agents.jit.vectors.lanes import Intrinsic, Rows

BIT = ir.IntType(1)


@intrinsic
def seldom(_: Any, condition: Any) -> Intrinsic:
    """The condition. The code that it guards is put out of the way, and leaves the registers to the rest."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        expect = get_or_insert_function(builder.module, ir.FunctionType(BIT, [BIT, BIT]), "llvm.expect.i1")
        return builder.call(expect, [values[0], BIT(0)])

    return types.boolean(types.boolean), generate


@intrinsic
def rows_in_registers(_: Any, like: Rows, each: Any) -> Intrinsic:
    """A row for each entry of a tuple. Nothing else can point to them, so they need no RAM."""
    return like(like, each), lambda context, builder, *_: alloca_once(builder, like.row.vector, len(each))
