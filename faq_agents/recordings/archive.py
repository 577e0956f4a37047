"""A recording as a .npz file. docs/recordings.md gives the format."""

import json
import math
import os
import tokenize
import zipfile
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from faq_agents.recordings.checkpoint import Checkpoint
from faq_agents.recordings.spread import Spread
from faq_agents.rules.base import rule_per_player
from faq_agents.rules.stored import describe_rule, restore_rule
from faq_env.games.game import Game
from faq_env.support.arrays import PerPlayer
from faq_env.support.checks import checked_policy, whole_number
from faq_env.support.files import PathLike

if TYPE_CHECKING:
    from faq_agents.recordings.recording import Recording

AnyRecording = TypeVar("AnyRecording", bound="Recording")

FORMAT_VERSION = 1

# What zipfile, NumPy, json and our own checks raise for a damaged file.
DAMAGE = (
    *(ValueError, TypeError, LookupError, ArithmeticError, RuntimeError, EOFError, OSError, SyntaxError),
    *(zipfile.BadZipFile, tokenize.TokenError),
)


def write(recording: "Recording", file: BinaryIO) -> None:
    game, rules = recording.game, recording.rules
    header: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "game": {"name": game.name, "actions": game.actions},
        "rules": None if rules is None else [describe_rule(rule) for rule in rules],
        "seed": recording.seed,
    }
    arrays: dict[str, Any] = {"payoffs": game.payoffs, "steps": recording.steps.astype(np.int64)}
    per_player = {"policies": recording.policies, "q_values": recording.q_values}
    if recording.play_counts is not None:
        arrays["play_counts"] = recording.play_counts
    if end := recording.checkpoint:
        header["checkpoint_step"] = end.step
        arrays |= {"memory": end.memory, "generators": end.generators, "counts": end.counts}
    if spread := recording.spread:
        header["spread_runs"] = spread.runs
        per_player |= {"policy_std": spread.policies, "q_std": spread.q_values}
    for name, each in per_player.items():
        arrays |= {
            f"{name}_{player}": np.asarray(array, np.float64) for player, array in enumerate(each or ())
        }
    np.savez(file, header=json.dumps(header), **arrays)


def read(recording_class: type[AnyRecording], path: PathLike) -> AnyRecording:
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return recording_class(**_fields(archive, os.fstat(file.fileno()).st_size))
        except DAMAGE as error:
            cause = f"{error.args[0]!r} is missing" if isinstance(error, KeyError) else error
            raise ValueError(f"cannot read {os.fspath(path)!r} as a recording: {cause}") from error


def _fields(archive: zipfile.ZipFile, file_size: int) -> dict[str, Any]:
    unread = set(archive.namelist())

    def array(name: str, kind: type = np.float64) -> NDArray[Any]:
        unread.discard(f"{name}.npy")
        return _read_array(archive, name, kind, file_size)

    header = json.loads(array("header", np.str_).item())
    if (version := whole_number("format_version", header["format_version"], least=1)) > FORMAT_VERSION:
        raise ValueError(
            f"it has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade faq-learning"
        )
    game = Game(array("payoffs"), header["game"]["name"], header["game"]["actions"])

    def per_player(name: str) -> PerPlayer:
        return tuple(array(f"{name}_{player}") for player in range(game.players))

    fields: dict[str, Any] = {
        "game": game,
        "steps": array("steps", np.int64),
        "policies": per_player("policies"),
    }
    for player, policy in enumerate(fields["policies"]):
        checked_policy(f"policies_{player}", policy, game.shape[player])
    if "q_values_0.npy" in archive.namelist():
        fields["q_values"] = per_player("q_values")
    if "play_counts.npy" in archive.namelist():
        fields["play_counts"] = array("play_counts", np.int64)
    if "checkpoint_step" in header:
        step = whole_number("checkpoint_step", header["checkpoint_step"])
        fields["checkpoint"] = Checkpoint(
            step, array("memory"), array("generators", np.uint64), array("counts", np.int64)
        )
    if "spread_runs" in header:
        runs = whole_number("spread_runs", header["spread_runs"], least=1)
        fields["spread"] = Spread(runs, per_player("policy_std"), per_player("q_std"))
    if header["rules"] is not None:
        fields["rules"] = rule_per_player([restore_rule(rule) for rule in header["rules"]], game.players)
    if header["seed"] is not None:
        fields["seed"] = whole_number("seed", header["seed"])
    if unread:
        raise ValueError(f"{min(unread)!r} is no part of a recording")
    return fields


def _read_array(archive: zipfile.ZipFile, name: str, kind: type, file_size: int) -> NDArray[Any]:
    """One array, refused before it is allocated if it claims more than the file can hold."""
    if f"{name}.npy" not in archive.namelist():
        raise KeyError(name)
    entry = archive.getinfo(f"{name}.npy")
    if entry.compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed, and recordings are not")
    with archive.open(entry) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if not np.issubdtype(dtype, kind) or not dtype.isnative:
            raise ValueError(f"{name} holds the wrong type of data, {dtype}")
        if math.prod(shape) * dtype.itemsize > file_size:
            raise ValueError(f"{name} claims the shape {shape}, which is more than the file holds")
        member.seek(0)
        array = np.lib.format.read_array(member, allow_pickle=False)
    if kind is np.float64 and not np.isfinite(array).all():
        raise ValueError(f"{name} holds a number that is not finite")
    return array
