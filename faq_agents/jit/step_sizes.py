"""Each rule's `step_size`, compiled to work through an array.

Other compiled code calls it by its address. So what is cached on disk serves every rule, and a
rule's own code is never cached where it could go stale.
"""

import ctypes
import inspect
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import intrinsic
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import ArrayLike, NDArray

from faq_agents.jit.caching import check_compiler
from faq_agents.rules.fingerprints import fingerprint
from faq_agents.rules.q_family import LEAST_PROBABILITY, Rule
from faq_agents.rules.schedules import value_at
from faq_env.support.arrays import Floats
from faq_env.support.checks import number_in

SIGNATURE = types.void(types.CPointer(types.float64), types.intp, types.CPointer(types.float64))
_POINTER = ctypes.POINTER(ctypes.c_double)
_PROTOTYPE = ctypes.CFUNCTYPE(None, _POINTER, ctypes.c_ssize_t, _POINTER)
PROBES = (1e-6, 1e-3, 0.1, 0.5, 1.0)
# By fingerprint, as Numba freezes any globals that a step size reads. Their addresses stay valid for good.
_COMPILED: dict[tuple[str, int], Any] = {}


def step_size_addresses(rules: Sequence[Rule]) -> NDArray[np.intp]:
    """Each rule's compiled function, as `replace_with_step_sizes` takes it."""
    return np.array([_verified(rule).address for rule in rules], np.intp)


def step_arguments_at(rules: Sequence[Rule], step: ArrayLike) -> Floats:
    """The arguments of each rule's function, (…, player, argument), at one step or an array of steps."""
    each = [rule.step_arguments for rule in rules]
    table = np.zeros((*np.shape(step), len(rules), max(map(len, each))))
    for player, arguments in enumerate(each):
        for column, argument in enumerate(arguments):
            table[..., player, column] = value_at(argument, step)
    return table


def step_sizes_at(address: int, arguments: Floats, probabilities: ArrayLike) -> Floats:
    """s(x) for each probability, from Python."""
    values = np.array(probabilities, np.float64, order="C")
    _PROTOTYPE(address)(values.ctypes.data_as(_POINTER), values.size, arguments.ctypes.data_as(_POINTER))
    return values


@intrinsic
def replace_with_step_sizes(_: Any, function: Any, arguments: Any, values: Any, count: Any) -> Any:
    """In compiled code, turn the `count` probabilities at the address `values` into their step sizes."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        data = context.make_array(arguments)(context, builder, given[1]).data
        kind = ir.FunctionType(ir.VoidType(), [data.type, given[3].type, data.type])
        callee = builder.inttoptr(given[0], kind.as_pointer())
        builder.call(callee, [builder.inttoptr(given[2], data.type), given[3], data])

    return types.none(types.intp, arguments, types.uintp, types.intp), generate


def _verified(rule: Rule) -> Any:
    """The compiled function, once Python's has given usable values."""
    check_compiler()
    name, arguments = f"{type(rule).__name__}.step_size", [value_at(each, 0) for each in rule.step_arguments]
    if not all(isinstance(argument, numbers.Real) for argument in arguments):
        raise TypeError(f"to be compiled, {name} must take numbers only, not {arguments}")
    for probability in PROBES:
        number_in(
            f"{name} at the probability {probability}", rule.step_size(probability, *arguments), "[0, inf)"
        )

    key = fingerprint(rule.step_size), len(arguments)
    if key not in _COMPILED:
        try:
            _COMPILED.setdefault(key, _compile(rule.step_size, len(arguments)))
        except (NumbaError, UnsupportedBytecodeError) as error:
            raise TypeError(
                f"Numba cannot compile {name}, which simulate and MeanField need. Keep it to arithmetic, "
                "min, max, if and the math module, on parameters that arrive as floats. Agent and train "
                "take it as it is"
            ) from error
    return _COMPILED[key]


def _compile(step_size: Callable[..., float], argument_count: int) -> Any:
    scalar = numba.njit(inspect.unwrap(step_size), error_model="numpy", forceinline=True)

    def replace(values: Any, count: int, argument_pointer: Any) -> None:
        arguments = to_fixed_tuple(numba.carray(argument_pointer, argument_count), argument_count)
        for index in range(count):
            probability = values[index]
            values[index] = scalar(probability if probability > 0 else LEAST_PROBABILITY, *arguments)

    return numba.cfunc(SIGNATURE, error_model="numpy")(replace)
