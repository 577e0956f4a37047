"""A recording as a .npz file. docs/recordings.md gives the format."""

import json
import math
import os
import tokenize
import zipfile
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from faq_agents.identity.stored import describe_rule, restore_rule
from faq_agents.recordings.checkpoint import Checkpoint, Plan
from faq_agents.recordings.migration import from_version_1
from faq_agents.recordings.recording import Recording, Spread, Stops, Traces
from faq_agents.rules.base import rule_per_player
from faq_agents.runs.steps import stable_rounds
from faq_env.formats.arrays import Arrays, game_from_arrays, game_to_arrays
from faq_env.support.checks import checked_policy, whole_number
from faq_env.support.files import PathLike, atomic_write

FORMAT_VERSION = 2
# Each brings a file from its version to the next.
MIGRATIONS = {1: from_version_1}
OPTIONAL_OF_RUNS = ("states", "changed_at")

# What zipfile, NumPy, json and our own checks raise for a damaged file.
DAMAGE = (
    *(ValueError, TypeError, LookupError, ArithmeticError, RuntimeError, EOFError, OSError, SyntaxError),
    *(zipfile.BadZipFile, tokenize.TokenError),
)


def save(recording: Recording, path: PathLike) -> None:
    with atomic_write(path) as file:
        write(recording, file)


def write(recording: Recording, file: BinaryIO) -> None:
    (game, game_arrays), rules = game_to_arrays(recording.game), recording.rules
    header: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "game": game,
        "rules": None if rules is None else [describe_rule(rule) for rule in rules],
        "seed": recording.seed,
        "traces": {
            name: [player for player, values in enumerate(each) if values is not None]
            for name, each in recording.traces.items()
        },
    }
    arrays: dict[str, Any] = {**game_arrays, "steps": recording.steps.astype(np.int64)}
    arrays |= _named("", {"policies": recording.policies, **recording.traces})
    if recording.play_counts is not None:
        arrays["play_counts"] = recording.play_counts
    if end := recording.checkpoint:
        header |= {"checkpoint_step": end.step, "slots": [list(slots) for slots in end.slots]}
        header |= {"episode": end.episode} if end.episode else {}
        arrays |= {"generators": end.generators, "counts": end.counts}
        arrays |= {name: array for name in OPTIONAL_OF_RUNS if (array := getattr(end, name)) is not None}
        for player, slots in enumerate(end.slots):
            arrays |= {f"slot.{name}_{player}": values for name, values in slots.items()}
    if spread := recording.spread:
        header["spread_runs"] = spread.runs
        arrays |= _named("std.", {"policies": spread.policies, **spread.traces})
    if stops := recording.stops:
        header["until_stable"] = stops.until_stable
        arrays |= {"stopped_at": stops.steps, "converged": stops.converged}
    if plan := recording.plan:
        header["planned_step"], arrays["planned_records"] = plan.last_step, plan.records
    np.savez(file, header=json.dumps(header), **arrays)


def load(path: PathLike) -> Recording:
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                arrays = _read_arrays(archive, os.fstat(file.fileno()).st_size)
            return _recording(arrays)
        except DAMAGE as error:
            cause = f"{error.args[0]!r} is missing" if isinstance(error, KeyError) else error
            raise ValueError(f"cannot read {os.fspath(path)!r} as a recording: {cause}") from error


def _named(prefix: str, traces: Traces) -> Arrays:
    return {
        f"{prefix}{name}_{player}": np.asarray(values, np.float64)
        for name, each in traces.items()
        for player, values in enumerate(each)
        if values is not None
    }


def _recording(unread: Arrays) -> Recording:
    def take(name: str, kind: type = np.float64) -> NDArray[Any]:
        array = unread.pop(name)
        if not np.issubdtype(array.dtype, kind):
            raise ValueError(f"{name} holds the wrong type of data, {array.dtype}")
        if kind is np.float64 and not np.isfinite(array).all():
            raise ValueError(f"{name} holds a number that is not finite")
        return array

    def per_player(name: str, kept: Iterable[int]) -> tuple[Any, ...]:
        return tuple(take(f"{name}_{player}") if player in kept else None for player in players)

    def traces(prefix: str) -> Traces:
        return {name: per_player(prefix + name, kept) for name, kept in dict(header["traces"]).items()}

    header = json.loads(take("header", np.str_).item())
    if (version := whole_number("format_version", header["format_version"], least=1)) > FORMAT_VERSION:
        raise ValueError(
            f"it has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade faq-learning"
        )
    for older in range(version, FORMAT_VERSION):
        MIGRATIONS[older](header, unread)
    game = game_from_arrays(header["game"], unread)
    players = range(game.players)

    steps, policies = take("steps", np.int64), per_player("policies", players)
    for player, policy in enumerate(policies):
        checked_policy(f"policies_{player}", policy, game.shape[player])
    fields: dict[str, Any] = {"traces": traces("")}
    if "play_counts" in unread:
        fields["play_counts"] = take("play_counts", np.int64)
    if "checkpoint_step" in header:
        step = whole_number("checkpoint_step", header["checkpoint_step"])
        slots = tuple({name: take(f"slot.{name}_{p}") for name in header["slots"][p]} for p in players)
        given: dict[str, Any] = {name: take(name, np.int64) for name in OPTIONAL_OF_RUNS if name in unread}
        generators, counts = take("generators", np.uint64), take("counts", np.int64)
        fields["checkpoint"] = Checkpoint(
            step, slots, generators, counts, episode=header.get("episode"), **given
        )
    if "planned_step" in header:
        last_step = whole_number("planned_step", header["planned_step"])
        fields["plan"] = Plan(last_step, take("planned_records", np.int64))
    if "spread_runs" in header:
        runs = whole_number("spread_runs", header["spread_runs"], least=1)
        fields["spread"] = Spread(runs, per_player("std.policies", players), traces("std."))
    if "until_stable" in header:
        rounds = stable_rounds(header["until_stable"])
        fields["stops"] = Stops(rounds, take("stopped_at", np.int64), take("converged", np.bool_))
    if header["rules"] is not None:
        fields["rules"] = rule_per_player([restore_rule(rule) for rule in header["rules"]], game.players)
    if header["seed"] is not None:
        fields["seed"] = whole_number("seed", header["seed"])
    if unread:
        raise ValueError(f"{min(unread)!r} is no part of a recording")
    return Recording(game, steps, policies, **fields)


def _read_arrays(archive: zipfile.ZipFile, room: int) -> Arrays:
    """Every array. One that claims more than the file's `room` is refused before it is allocated."""
    arrays = {}
    for entry in archive.infolist():
        name = entry.filename.removesuffix(".npy")
        if entry.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{name} is compressed, and recordings are not")
        with archive.open(entry) as member:
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            if dtype.hasobject or not dtype.isnative:
                raise ValueError(f"{name} holds the wrong type of data, {dtype}")
            if (room := room - math.prod(shape) * dtype.itemsize) < 0:
                raise ValueError(f"{name} claims the shape {shape}, which is more than the file holds")
            member.seek(0)
            arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
    return arrays
