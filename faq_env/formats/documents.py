"""TOML as users write it, for game files and sweep plans."""

import re
import tomllib
from collections.abc import Collection, Mapping
from typing import Any

from faq_env.games.game import MAX_PLAYERS
from faq_env.support.checks import one_of

MAX_NESTING = MAX_PLAYERS + 1
TOO_DEEP = f"it is nested more than {MAX_NESTING} deep"
# tomllib takes time and memory that grow with the square of the parts of a key such as a.b.c.
DEEP_KEY = re.compile(
    rf"""(?:^|[\[{{,])(?:[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.){{{MAX_NESTING}}}""",
    re.M,
)


def parse_toml(text: str) -> dict[str, Any]:
    if DEEP_KEY.search(text):
        raise ValueError(TOO_DEEP)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def known_keys(table: Mapping[str, Any], allowed: Collection[str]) -> dict[str, Any]:
    """The table with its keys in lower case. Each must be allowed, and given once."""
    fields = {}
    for key, value in table.items():
        if (name := one_of("key", str(key).lower(), allowed)) in fields:
            raise ValueError(f"the key {name!r} is given twice")
        fields[name] = value
    return fields
