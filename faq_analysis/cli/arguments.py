"""A look at a command's words before Typer parses them."""

from typing import Any

from typer.core import TyperCommand, TyperOption

# A command that has this option also takes --NAME VALUE in place of --parameter NAME=VALUE.
PARAMETER_OPTION = "--parameter"


class CarefulCommand(TyperCommand):
    """Refuses an option that is given two values, of which Typer would silently keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {
            name: option
            for option in self.get_params(ctx)
            if isinstance(option, TyperOption)
            for name in (*option.opts, *option.secondary_opts)
        }
        waiting, words = list(args), []
        seen: dict[TyperOption, list[str]] = {}
        while waiting and waiting[0] != "--":
            word = waiting.pop(0)
            name, equals, attached = word.partition("=")
            if option := options.get(name):
                count = 0 if option.is_flag else option.nargs - bool(equals)
                values, waiting = waiting[:count], waiting[count:]
                given = [name, attached, *values] if equals else [name, *values]
                if not option.multiple and (first := seen.setdefault(option, given)) != given:
                    raise ValueError(
                        f"{name} takes one value, but got {' '.join(first)} and {' '.join(given)}"
                    )
                words += [word, *values]
            elif (
                PARAMETER_OPTION in options
                and name.startswith("--")
                and (equals or _starts_with_value(waiting))
            ):
                words += [PARAMETER_OPTION, f"{name[2:]}={attached if equals else waiting.pop(0)}"]
            else:
                words.append(word)
        return super().parse_args(ctx, words + waiting)


def _starts_with_value(words: list[str]) -> bool:
    return bool(words) and not words[0].startswith("--")
