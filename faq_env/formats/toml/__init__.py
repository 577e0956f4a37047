"""Our own TOML game files. docs/game-files.md gives the format."""

from faq_env.formats.toml.reading import parse
from faq_env.formats.toml.writing import lines

__all__ = ["lines", "parse"]
