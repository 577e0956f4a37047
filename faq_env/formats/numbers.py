"""Payoffs as game files spell them: decimals and fractions."""

import math
import re

DECIMAL = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?", re.ASCII)
# Python itself may refuse to read an integer of more than 640 digits.
FRACTION = re.compile(r"([+-]?\d{1,640}) ?/ ?(\d{1,640})", re.ASCII)


def parse_number(text: str) -> float | None:
    """The nearest float, which may be infinite, or None if the text is no number.

    >>> [parse_number(text) for text in ("-1e2", "1/4", "1/0")]
    [-100.0, 0.25, None]
    """
    text = text.strip().replace("−", "-")
    if DECIMAL.fullmatch(text):
        return float(text)
    if not (fraction := FRACTION.fullmatch(text)) or not int(fraction[2]):
        return None
    try:
        return int(fraction[1]) / int(fraction[2])
    except OverflowError:
        return math.inf
