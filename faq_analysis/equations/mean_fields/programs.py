"""The mean field of any rule: its compiled update, averaged over the rounds that could be played.

A player has a coordinate for each slot and action. Its rounds are numbered as in `Tables.rewards`: by its
own action, and then by the joint action of the others. The lanes play several rounds at once.
"""

import math
from typing import Any

import numpy as np

from faq_agents.jit import addresses
from faq_agents.jit.addresses import call_address
from faq_agents.jit.caching import cached
from faq_agents.jit.vectors.lanes import inline
from faq_agents.rules import q_family
from faq_agents.tracing import program
from faq_agents.tracing.program import ACTION, FIRST_SLOT, HEAD, POLICY, REWARD, REWARDS
from faq_analysis.equations import flow, play
from faq_analysis.equations.flow import ABSENT
from faq_analysis.equations.mean_fields import q_values
from faq_analysis.equations.mean_fields.q_values import fill_q_rates, read_policy
from faq_analysis.equations.play import action_rewards, joint_of_others
from faq_env.support.arrays import Floats, Indices

WIDTH = 4
# A player's row of `codes`. One of the Q family has no SLOTS, and its step size is its CHANGE_TASK.
SLOTS, ACTIONS, ROWS, POLICY_TASK, CHANGE_TASK, IS_AFFINE = range(6)
CODES = 6
# A coordinate is its slot's entry over a scale, its logarithm or, if the entries sum to 1, its logit.
LINEAR, LOGARITHM, LOGIT = range(3)
# So that an entry which underflows still has a relative change.
LEAST_ENTRY = 1e-280
# A policy is turning negative at this probability, or if a logarithm falls this fast per step.
NEGATIVE, COLLAPSING = -1e-3, -0.5

_compiled = cached(play, flow, q_values, q_family, program, addresses)


@inline
def _load(
    work: Floats, coordinates: Floats, code: Indices, arguments: Floats, forms: Indices, scales: Floats
) -> None:
    """Put the slots, and the policy that is read from them, on every lane."""
    actions = code[ACTIONS]
    first_row = HEAD + FIRST_SLOT * actions
    for first in range(0, code[SLOTS] * actions, actions):
        origin = 0.0
        if forms[first] == LOGIT:
            top, total = -math.inf, 0.0
            for place in range(first, first + actions):
                top = max(top, coordinates[place])
            for place in range(first, first + actions):
                total += math.exp(coordinates[place] - top)
            origin = top + math.log(total)
        for place in range(first, first + actions):
            entry = coordinates[place] * scales[place]
            if forms[first] != LINEAR:
                entry = max(math.exp(entry - origin), LEAST_ENTRY) if entry > ABSENT / 2 else 0.0
            for lane in range(WIDTH):
                work[first_row + place, lane] = entry
    call_address(code[POLICY_TASK], arguments, work.ctypes.data, actions)


@inline
def _play(work: Floats, code: Indices, arguments: Floats, table: Floats, others: int, first: int) -> int:
    """Find the changes in the rounds from `first` on, and return how many lanes hold one."""
    actions = code[ACTIONS]
    count = min(WIDTH, actions * others - first)
    for lane in range(WIDTH):
        played = first + min(lane, count - 1)
        work[ACTION, lane], work[REWARD, lane] = played // others, table[played]
        for action in range(actions):
            work[HEAD + REWARDS * actions + action, lane] = table[action * others + played % others]
    call_address(code[CHANGE_TASK], arguments, work.ctypes.data, actions)
    return count


@inline
def _change(work: Floats, code: Indices, forms: Indices, scales: Floats, place: int, lane: int) -> float:
    """Of one coordinate, to first order."""
    row = HEAD + FIRST_SLOT * code[ACTIONS] + place
    unit = scales[place] if forms[place] == LINEAR else work[row, lane]
    return work[row + code[SLOTS] * code[ACTIONS], lane] / unit if unit else 0.0


@_compiled
def fill_policies(
    policies: Floats, points: Floats, code: Indices, arguments: Floats, forms: Indices, scales: Floats
) -> None:
    """One player's policy at each row of `points`, which has its own row of `arguments`."""
    work = np.zeros((code[ROWS], WIDTH))
    for point in range(len(points)):
        _load(work, points[point], code, arguments[point], forms, scales)
        for action in range(code[ACTIONS]):
            policies[point, action] = work[HEAD + POLICY * code[ACTIONS] + action, 0]


@_compiled
def fill_changes(
    changes: Floats,
    coordinates: Floats,
    table: Floats,
    code: Indices,
    arguments: Floats,
    forms: Indices,
    scales: Floats,
) -> None:
    """What each round would add to each of one player's coordinates: (coordinate, round)."""
    work = np.zeros((code[ROWS], WIDTH))
    _load(work, coordinates, code, arguments, forms, scales)
    for first in range(0, len(table), WIDTH):
        for lane in range(_play(work, code, arguments, table, len(table) // code[ACTIONS], first)):
            for place in range(len(changes)):
                changes[place, first + lane] = _change(work, code, forms, scales, place, lane)


@_compiled
def mixed_rates(
    result: Floats,
    states: Floats,
    step: float,
    parameters: Floats,
    codes: Indices,
    arguments: Floats,
    firsts: Indices,
    forms: Indices,
    scales: Floats,
    stops: bool,
    *tables: Any,
) -> None:
    """The rates of every start's coordinates, of which player p's begin at `firsts[p]`.

    If it `stops`, a start stands still once a policy is turning negative, as a solver could toil on for ever.
    """
    offsets, rows = tables[0], 0
    for code in codes:
        rows = max(rows, code[ROWS])
    works = np.zeros((len(codes), rows, WIDTH))
    scratch, chances = np.empty((4, offsets[-1])), np.empty(tables[1].shape[1])
    policies, rewards, values, sizes = scratch[0], scratch[1], scratch[2], scratch[3]
    for start in range(0, len(states), firsts[-1]):
        for player in range(len(codes)):
            code, work, first = codes[player], works[player], firsts[player]
            coordinates, policy = states[start + first :], policies[offsets[player] : offsets[player + 1]]
            if code[SLOTS]:
                _load(work, coordinates, code, arguments[player], forms[first:], scales[first:])
                for action in range(len(policy)):
                    policy[action] = work[HEAD + POLICY * len(policy) + action, 0]
            else:
                value = read_policy(coordinates, parameters[player], policy)
                for action in range(offsets[player], offsets[player + 1]):
                    values[action] = value
        action_rewards(tables, policies, chances, rewards)

        for player in range(len(codes)):
            code, work, first, offset = codes[player], works[player], firsts[player], offsets[player]
            rates, policy = result[start + first :], policies[offset : offsets[player + 1]]
            if not code[SLOTS]:
                fill_q_rates(
                    rates,
                    states[start + first :],
                    parameters[player],
                    code[CHANGE_TASK],
                    arguments[player],
                    1.0,
                    policy,
                    rewards[offset:],
                    values[offset:],
                    sizes,
                )
                continue
            table, others, chances[0] = rewards[offset:], 1, 1.0
            if not code[IS_AFFINE]:
                table, others = tables[1][player], joint_of_others(offsets, policies, player, chances)
            size, player_forms, player_scales = firsts[player + 1] - first, forms[first:], scales[first:]
            for place in range(size):
                rates[place] = 0.0
            for played in range(0, len(policy) * others, WIDTH):
                for lane in range(_play(work, code, arguments[player], table, others, played)):
                    chance = policy[(played + lane) // others] * chances[(played + lane) % others]
                    # The change in a round that cannot happen may be NaN.
                    for place in range(size if chance else 0):
                        rates[place] += chance * _change(work, code, player_forms, player_scales, place, lane)

        has_failed = False
        for probability in policies:
            has_failed |= not probability > NEGATIVE
        for place in range(firsts[-1]):
            has_failed |= forms[place] == LOGARITHM and result[start + place] < COLLAPSING
        for place in range(firsts[-1] if stops and has_failed else 0):
            result[start + place] = 0.0
