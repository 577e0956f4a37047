"""A rule's traced program, compiled to work on the lanes of many runs.

Other compiled code calls it by its address, so one kernel serves every rule. The lines say all that the
program does, so under their digest it can be kept on disk, even for a rule that a user keeps editing.
"""

import functools
import hashlib
import math
import sys
from typing import Any

import numba

from faq_agents.jit.addresses import SIGNATURE
from faq_agents.jit.caching import check_compiler, source_digest, through_cache
from faq_agents.jit.vectors import lanes, vector_math
from faq_agents.tracing.program import Program

SOURCES = source_digest(lanes, vector_math, sys.modules[__name__])
# What the lines may call.
NAMES = {
    **{name: getattr(lanes, name) for name in ("filled", "rows_at", "where")},
    **lanes.LIBRARY_FUNCTIONS,
    "exp": vector_math.exp_or_infinity,
    "log": vector_math.log,
    "maximum": vector_math.numpy_maximum,
    "minimum": vector_math.numpy_minimum,
    "inf": math.inf,
    "__name__": __name__,
}


def program_address(program: Program, task: str, width: int) -> int:
    """For `call_address`, with the program's array as rows of `width` lanes."""
    check_compiler()
    return _compiled(program.lines[task], width).address


@functools.cache
def _compiled(lines: tuple[str, ...], width: int) -> Any:
    body = "\n    ".join([f"work = rows_at(pointer, {width})", *lines])
    name = f"program_{hashlib.sha256((SOURCES + body).encode()).hexdigest()[:24]}"
    defined = dict(NAMES)
    # The text is made of our own templates and of whole numbers. Numba's cache wants it to name a real file.
    exec(compile(f"def {name}(pointer, actions, arguments):\n    {body}", __file__, "exec"), defined)
    function = defined[name]
    return through_cache(
        function, lambda cache: numba.cfunc(SIGNATURE, cache=cache, **lanes.OPTIONS)(function)
    )
