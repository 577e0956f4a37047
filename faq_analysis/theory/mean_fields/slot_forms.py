"""Coordinates that suit a rule's slots, and the directions in which those matter.

A rare action's probability must keep its digits, a solver must not see the payoffs' units, and a change that
no policy feels, such as a common shift of logits, must not count against stability.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert

from faq_analysis.equations.mean_fields.programs import LINEAR, LOGARITHM, LOGIT
from faq_analysis.theory.mean_fields.probes import Probe
from faq_env.support.arrays import Floats

ROUNDING = 1e-13
# Relative to a slot's size: a nudge that is small, whatever the rule.
NUDGE = 1e-6
# In logits: far enough down for an action to be as good as absent.
FAR = 60.0


@dataclass(frozen=True, eq=False)
class SlotForm:
    """`directions` has orthonormal rows. With `has_faces`, an action can die out as its coordinate falls."""

    form: int
    scale: float
    directions: Floats
    has_faces: bool


def slot_form(probe: Probe, slot: int) -> SlotForm:
    entries, actions = probe.samples[:, slot], probe.samples.shape[2]
    form, scale = LINEAR, _scale(probe, slot)
    sums_to_one = np.allclose(entries.sum(axis=1), 1, rtol=0, atol=1e-11)
    if _keeps_zeros(probe, slot):
        form, scale = LOGIT if sums_to_one else LOGARITHM, 1.0

    def is_felt(move: Floats, by_itself: bool = True) -> bool:
        return _is_felt(probe, slot, form, scale * move, by_itself)

    ramp, ones = np.linspace(0.1, 0.2, actions), np.ones(actions)
    pairs = zip(probe.samples, probe.rounds, strict=True)
    changes = np.any([probe.updated(slots, played) != slots for slots, played in pairs], axis=(0, 2))
    # A learner whose payoffs teach it nothing rests anywhere, which is not the same as a fixed slot.
    is_fixed = not changes[slot] and (changes.any() or not probe.learns)
    if is_fixed or not is_felt(ramp, by_itself=False):
        return SlotForm(form, scale, np.empty((0, actions)), False)
    if not np.ptp(entries, axis=1).any() and actions > 1:
        return SlotForm(form, scale, ones[None] / np.sqrt(actions), False)
    is_shift_free = sums_to_one or not is_felt(ones)
    has_faces = form != LINEAR or (is_shift_free and not sums_to_one and _forgets_depth(probe, slot, scale))
    return SlotForm(form, scale, helmert(actions) if is_shift_free else np.eye(actions), has_faces)


def _scale(probe: Probe, slot: int) -> float:
    """What moves a log-probability by about 1 or, if the policy does not read this slot, its size."""
    size = float(abs(probe.samples[:, slot]).max()) or 1.0
    slopes = []
    for slots in probe.samples:
        nudged = slots.copy()
        nudged[slot, -1] += NUDGE * size
        policy = probe.policy(slots)
        slopes.append(abs(probe.policy(nudged) - policy).max() / policy.max() / (NUDGE * size))
    slope = float(np.median(slopes))
    return 1 / slope if slope * size > 1e-8 else size


def _keeps_zeros(probe: Probe, slot: int) -> bool:
    """Whether the policy is in proportion to the slot, and an action that is never played stays so."""
    actions = probe.samples.shape[2]
    for slots, played in zip(probe.samples, probe.rounds, strict=True):
        entries, other = slots[slot], (played[0] + 1) % actions
        if actions == 1 or entries.min() <= 0:
            return False
        if not np.allclose(probe.policy(slots), entries / entries.sum(), rtol=1e-9, atol=0):
            return False
        emptied = slots.copy()
        emptied[slot, played[0]] += entries[other]
        emptied[slot, other] = 0
        if probe.updated(emptied, played)[slot, other] != 0:
            return False
    return True


def _is_felt(probe: Probe, slot: int, form: int, move: Floats, by_itself: bool) -> bool:
    """Whether this move of a slot changes the policy, another slot's update or, `by_itself`, its own."""

    def moved(slots: Floats) -> Floats:
        slots = slots.copy()
        slots[slot] = slots[slot] + move if form == LINEAR else slots[slot] * np.exp(move)
        return slots

    for slots, played in zip(probe.samples, probe.rounds, strict=True):
        before, after = moved(probe.updated(slots, played)), probe.updated(moved(slots), played)
        sizes = np.maximum(abs(before), abs(slots)).max(axis=1)
        differs = ~(abs(after - before).max(axis=1) <= ROUNDING * sizes)
        differs[slot] &= by_itself
        if differs.any() or not np.allclose(probe.policy(moved(slots)), probe.policy(slots), 1e-9, 0):
            return True
    return False


def _forgets_depth(probe: Probe, slot: int, scale: float) -> bool:
    """Whether nothing, such as a decay or an entropy bonus, pulls a logit up the harder the lower it is."""
    for slots, (action, rewards) in zip(probe.samples[:2], probe.rounds, strict=False):
        changes, is_absent = [], True
        for depth in FAR, 2 * FAR:
            lowered = slots.copy()
            lowered[slot, action] -= depth * scale
            changes.append(probe.updated(lowered, (action, rewards))[slot] - lowered[slot])
            is_absent &= probe.policy(lowered)[action] < 1e-6
        noise = ROUNDING * abs(lowered[slot]).max() + 1e-4 * abs(changes[0]).max()
        if not (is_absent and abs(changes[1] - changes[0]).max() <= noise):
            return False
    return True
