"""Any compiled function, with all its arguments but the first, as something that `call_address` can call."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.extending import intrinsic

from faq_agents.jit.caching import Compiled, cached
from faq_env.support.arrays import Floats

# Room for one bound argument. An array with n axes takes 5 + 2n words.
WORDS_PER_ARGUMENT = 32
FLOATS = types.float64[::1]


class BoundCall:
    """`call_address(address, record, out, len(values))` calls `function(out, values, *arguments)`."""

    def __init__(self, function: Compiled, values: Floats, *arguments: Any) -> None:
        # The record only points to these, so they must live as long as it does.
        self._arguments = (_native_address(function, values, *arguments), values, *arguments)
        self.record = np.empty(WORDS_PER_ARGUMENT * len(self._arguments))
        self.address = _bind(self.record, self._arguments)


_addresses: dict[tuple[Any, ...], tuple[int, Any]] = {}


def _native_address(function: Any, values: Floats, *arguments: Any) -> int:
    """Of the version of `function` for these types, in Numba's own calling convention."""
    key = function, *map(_kind, arguments)
    if key not in _addresses:
        given = np.empty(len(values)), values, *arguments
        function(*given)
        # Another thread's first call may have put a new dispatcher in place since.
        (dispatcher := function.dispatcher)(*given)
        kinds, versions = tuple(map(typeof, given)), dict(dispatcher.overloads)
        compiled = next(version for taken, version in versions.items() if _unfolded(taken) == kinds)
        _addresses[key] = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name), compiled
    return _addresses[key][0]


def _unfolded(kinds: tuple[Any, ...]) -> tuple[Any, ...]:
    """Numba gathers starred arguments in a tuple, which it passes as if they stood alone."""
    return (*kinds[:-1], *kinds[-1]) if isinstance(kinds[-1], types.BaseTuple) else kinds


def _kind(value: Any) -> Any:
    """All that decides a value's Numba type, which takes far longer to ask for."""
    return (value.dtype, value.ndim, value.flags.num) if isinstance(value, np.ndarray) else type(value)


@cached()
def _bind(record: Floats, arguments: tuple[Any, ...]) -> int:
    return _store_for_caller(record, arguments)


@intrinsic
def _store_for_caller(_: Any, record: Any, arguments: Any) -> Any:
    """Store a function's address and arguments, and return the address of code that makes that call."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values = cgutils.unpack_tuple(builder, given[1])
        for index, kind in enumerate(arguments):
            if isinstance(kind, types.Array):
                # Numba's hold on the array ends with this call, so the stored one counts no references.
                array = context.make_array(kind)(context, builder, values[index])
                array.meminfo = array.meminfo.type(None)
                values[index] = array._getvalue()
        stored = context.make_tuple(builder, arguments, values)
        data = context.make_array(record)(context, builder, given[0]).data
        builder.store(stored, builder.bitcast(data, stored.type.as_pointer()))
        caller = _define_caller(context, builder.module, arguments)
        return builder.ptrtoint(caller, context.get_value_type(types.intp))

    return types.intp(record, arguments), generate


def _define_caller(context: Any, module: Any, arguments: Any) -> Any:
    pointer, whole = ir.DoubleType().as_pointer(), context.get_value_type(types.intp)
    caller = ir.Function(module, ir.FunctionType(ir.VoidType(), [pointer, whole, pointer]), "caller")
    caller.linkage = "internal"
    builder = ir.IRBuilder(caller.append_basic_block())
    data, count, record = caller.args
    stored = builder.load(builder.bitcast(record, context.get_value_type(arguments).as_pointer()))
    address, *values = cgutils.unpack_tuple(builder, stored)
    out = context.make_array(FLOATS)(context, builder)
    context.populate_array(out, data=data, shape=[count], strides=[whole(8)], itemsize=8, meminfo=None)
    kinds = FLOATS, *arguments[1:]
    callee = builder.inttoptr(address, context.call_conv.get_function_type(types.none, kinds).as_pointer())
    context.call_conv.call_function(builder, callee, types.none, kinds, [out._getvalue(), *values])
    builder.ret_void()
    return caller
