"""Calling a rule's compiled code by its address.

Every such function takes a pointer to the numbers that it works on, a count, and a pointer to its arguments.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import ArrayLike

from faq_agents.rules.schedules import value_at
from faq_env.support.arrays import Floats

SIGNATURE = types.void(types.CPointer(types.float64), types.intp, types.CPointer(types.float64))
_POINTER = ctypes.POINTER(ctypes.c_double)
_PROTOTYPE = ctypes.CFUNCTYPE(None, _POINTER, ctypes.c_ssize_t, _POINTER)


def arguments_at(each: Sequence[Sequence[Any]], step: ArrayLike) -> Floats:
    """Each player's numbers and schedules as a table, (…, player, argument), at one step or many."""
    table = np.zeros((*np.shape(step), len(each), max(map(len, each))))
    for player, arguments in enumerate(each):
        for column, argument in enumerate(arguments):
            table[..., player, column] = value_at(argument, step)
    return table


def call_from_python(address: int, arguments: Floats, values: Floats, count: int) -> None:
    """Both arrays are contiguous."""
    _PROTOTYPE(address)(values.ctypes.data_as(_POINTER), count, arguments.ctypes.data_as(_POINTER))


@intrinsic
def call_address(_: Any, function: Any, arguments: Any, values: Any, count: Any) -> Any:
    """In compiled code. `arguments` is an array, and `values` is the address of the numbers."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        data = context.make_array(arguments)(context, builder, given[1]).data
        kind = ir.FunctionType(ir.VoidType(), [data.type, given[3].type, data.type])
        callee = builder.inttoptr(given[0], kind.as_pointer())
        builder.call(callee, [builder.inttoptr(given[2], data.type), given[3], data])

    return types.none(types.intp, arguments, types.uintp, types.intp), generate
