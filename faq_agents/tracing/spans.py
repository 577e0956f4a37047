"""Which whole numbers a value can be, so that it can serve as an index."""

import itertools
import operator
from collections.abc import Callable, Sequence

# The lowest and the highest whole number, or None for a value that NumPy would hold as a float.
Span = tuple[int, int] | None

TRUTH = (0, 1)
# These reach their extremes where both operands do.
OF_TWO: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "maximum": max,
    "minimum": min,
}


def span_of(operation: str, operands: Sequence[Span], actions: int) -> Span:
    if operation == "where":
        return joined(operands[1:])
    spans = [span for span in operands if span is not None]
    if len(spans) < len(operands):
        return None
    if operation in OF_TWO:
        corners = list(itertools.starmap(OF_TWO[operation], itertools.product(*spans)))
        return min(corners), max(corners)
    low, high = spans[0]
    if operation == "sum":
        return actions * low, actions * high
    if operation == "absolute":
        return 0, max(-low, high)
    return (low, high) if operation in ("max", "min", "spread") else None


def joined(spans: Sequence[Span]) -> Span:
    """Of a value that may be any of these."""
    ends = [end for span in spans for end in span or ()]
    return None if None in spans else (min(ends), max(ends))


def lies_in(span: Span, first: int, end: int) -> bool:
    return span is not None and first <= span[0] and span[1] < end
