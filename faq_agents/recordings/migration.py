"""The contents of a file of an older format version, as the present version holds them."""

from typing import Any

from numpy.typing import NDArray

from faq_env.support.layout import Layout

Arrays = dict[str, NDArray[Any]]

SLOTS_OF_VERSION_1 = ("q_values", "collected", "largest")


def from_version_1(header: dict[str, Any], arrays: Arrays) -> None:
    """Change both in place. Version 1 knew only the Q family, and kept all players' slots in one array."""
    shape = arrays["payoffs"].shape[1:]
    players = range(len(shape))
    header["game"]["kind"] = "table"
    header["traces"] = {"q_values": list(players)} if "q_values_0" in arrays else {}
    if "spread_runs" in header:
        for player in players:
            arrays[f"std.policies_{player}"] = arrays.pop(f"policy_std_{player}")
            arrays[f"std.q_values_{player}"] = arrays.pop(f"q_std_{player}")
    if "checkpoint_step" in header:
        header["slots"] = [SLOTS_OF_VERSION_1] * len(shape)
        together = arrays.pop("memory")
        if together.shape[1:] != (len(SLOTS_OF_VERSION_1), sum(shape)):
            raise ValueError(f"the checkpoint, of the shape {together.shape}, is not of these runs")
        for player, slots in enumerate(Layout(shape).split(together)):
            for place, name in enumerate(SLOTS_OF_VERSION_1):
                arrays[f"slot.{name}_{player}"] = slots[:, place]
