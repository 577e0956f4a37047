"""The contents of a file of an older format version, as the present version holds them."""

from typing import Any

from faq_env.formats.arrays import Arrays
from faq_env.support.layout import Layout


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
        together = arrays.pop("memory")
        if together.shape[1:] != (3, sum(shape)):
            raise ValueError(f"the checkpoint, of the shape {together.shape}, is not of these runs")
        header["slots"] = []
        for player, kinds in enumerate(Layout(shape).split(together)):
            slots = {"q_values": kinds[:, 0]}
            if header["rules"] is None or dict(header["rules"][player]["parameters"]).get("leniency", 1) > 1:
                slots |= {"collected": kinds[:, 1], "largest": kinds[:, 2], "following": 0 * kinds[:, 1]}
            header["slots"].append(list(slots))
            arrays |= {f"slot.{name}_{player}": values for name, values in slots.items()}
