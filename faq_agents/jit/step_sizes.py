"""Each rule's `step_size`, compiled to work through an array.

Other compiled code calls it by its address. So what is cached on disk serves every rule, and a
rule's own code is never cached where it could go stale.
"""

import inspect
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import ArrayLike, NDArray

from faq_agents.identity.fingerprints import code_digest
from faq_agents.jit.addresses import SIGNATURE, call_from_python
from faq_agents.jit.caching import check_compiler, keeping_ctrl_c
from faq_agents.rules.q_family import LEAST_PROBABILITY, Rule
from faq_agents.rules.schedules import value_at
from faq_env.support.arrays import Floats
from faq_env.support.checks import number_in

PROBES = (1e-6, 1e-3, 0.1, 0.5, 1.0)
# By digest, as Numba freezes any globals that a step size reads. Their addresses stay valid for good.
_COMPILED: dict[tuple[str, int], Any] = {}


def step_size_addresses(rules: Sequence[Rule]) -> NDArray[np.intp]:
    """Each rule's compiled function, for `call_address`. It turns `count` probabilities into step sizes."""
    return np.array([_verified(rule).address for rule in rules], np.intp)


def step_sizes_at(address: int, arguments: Floats, probabilities: ArrayLike) -> Floats:
    """s(x) for each probability, from Python."""
    values = np.array(probabilities, np.float64, order="C")
    call_from_python(address, arguments, values, values.size)
    return values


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

    key = code_digest(name, rule.step_size), len(arguments)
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


@keeping_ctrl_c()
def _compile(step_size: Callable[..., float], argument_count: int) -> Any:
    scalar = numba.njit(inspect.unwrap(step_size), error_model="numpy", forceinline=True)

    def replace(values: Any, count: int, argument_pointer: Any) -> None:
        arguments = to_fixed_tuple(numba.carray(argument_pointer, argument_count), argument_count)
        for index in range(count):
            probability = values[index]
            values[index] = scalar(probability if probability > 0 else LEAST_PROBABILITY, *arguments)

    return numba.cfunc(SIGNATURE, error_model="numpy")(replace)
