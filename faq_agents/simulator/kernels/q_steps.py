"""One round of a player of the Q family."""

from typing import Any

from faq_agents.jit.addresses import call_address
from faq_agents.jit.vectors.across_lanes import true_lanes
from faq_agents.jit.vectors.lanes import filled, inline, lane_count, nearest_integer, row_address, where
from faq_agents.jit.vectors.vector_math import look_up, maximum, uniform
from faq_agents.rules import exploration, q_family
from faq_agents.simulator.kernels.state import State, pick, reward_instead, total_of

q_change = inline(q_family.q_change)
boltzmann_weight = inline(exploration.boltzmann_weight)
greedy_weight = inline(exploration.greedy_weight)


@inline
def weigh(seat: Any, state: State, player: int, plain: bool) -> Any:
    """Bring the player's weights up to date, and return their sum.

    Most steps change one Q-value, and so cost one exp as long as the origin stays put. The origin is
    the grid point nearest the best Q-value: it seldom moves, and depends on the Q-values alone.
    """
    first, end = seat.first, seat.end
    best = state.q[first]
    for row in range(first + 1, end):
        best = maximum(best, state.q[row])
    state.best[player] = best

    if not plain and seat.greedy:
        zero = ties = filled(state.q, 0.0)
        for row in range(first, end):
            state.weight[row] = where(state.q[row] == best, 1.0, zero)
            ties = ties + state.weight[row]
        for row in range(first, end):
            state.weight[row] = greedy_weight(state.weight[row], ties, end - first, seat.epsilon)
    else:
        origin = nearest_integer(best * seat.per_spacing) * seat.spacing
        if not (plain or seat.keeps_weights) or true_lanes(origin != state.origin[player]):
            state.origin[player] = origin
            for row in range(first, end):
                state.weight[row] = boltzmann_weight(state.q[row], origin, seat.coldness)

    return total_of(state.weight, first, end)


@inline
def act(seat: Any, arguments: Any, state: State, player: int, plain: bool) -> Any:
    """Draw the player's action, and note its Q-value and step size."""
    total = weigh(seat, state, player, plain)
    action, weight, value = pick(
        uniform(state.generator) * total, state, state.weight, state.q, seat.first, seat.end
    )
    state.action[player], state.value[player] = action, value
    note_step_size(seat, arguments, state, player, weight / total)
    return action


@inline
def note_step_size(seat: Any, arguments: Any, state: State, player: int, probability: Any) -> None:
    state.step_size[player] = probability
    row, count = row_address(state.step_size, player), lane_count(state.step_size)
    call_address(seat.step_size, arguments, row, count)


@inline
def learn(seat: Any, payoffs: Any, state: State, player: int, plain: bool) -> None:
    first, end, action = seat.first, seat.end, state.action[player]
    reward, step_size = look_up(payoffs, state.cell[0]), state.step_size[player]
    if not plain and seat.leniency > 1:
        reward, step_size = collect(seat, state, action, reward, step_size)
    value = state.value[player]
    value = value + q_change(value, step_size, reward, seat.gamma, state.best[player])
    weight = value
    if plain or seat.keeps_weights:
        weight = boltzmann_weight(value, state.origin[player], seat.coldness)
    for row in range(first, end):
        played = action == row - first
        state.q[row] = where(played, value, state.q[row])
        state.weight[row] = where(played, weight, state.weight[row])


@inline
def collect(seat: Any, state: State, action: Any, reward: Any, step_size: Any) -> tuple[Any, Any]:
    """The largest reward collected for the action, and the step size with which to learn it."""
    for row in range(seat.first, seat.end):
        played, count, largest = action == row - seat.first, state.collected[row], state.largest[row]
        new_largest = where(count == 0.0, reward, maximum(largest, reward))
        new_count, new_step_size = count_outcome(seat, count, step_size)
        state.collected[row] = where(played, new_count, count)
        state.largest[row] = where(played, new_largest, largest)
        reward = where(played, new_largest, reward)
        step_size = where(played, new_step_size, step_size)
    return reward, step_size


@inline
def count_outcome(seat: Any, count: Any, step_size: Any) -> tuple[Any, Any]:
    """The next count of a lenient player's outcomes, and a step size that is zero until there are κ."""
    full = count + 1.0 == seat.leniency
    return where(full, 0.0, count + 1.0), where(full, step_size, 0.0)


@inline
def learn_all_actions(seat: Any, arguments: Any, payoffs: Any, state: State, player: int) -> None:
    total = total_of(state.weight, seat.first, seat.end)
    for row in range(seat.first, seat.end):
        if not seat.has_one_step_size:
            note_step_size(seat, arguments, state, player, state.weight[row] / total)
        value, reward = state.q[row], reward_instead(seat, payoffs, state, player, row - seat.first)
        state.q[row] = value + q_change(
            value, state.step_size[player], reward, seat.gamma, state.best[player]
        )


@inline
def record(seat: Any, state: State, player: int, recorded: Any, plain: bool) -> None:
    total = weigh(seat, state, player, plain)
    for row in range(seat.first, seat.end):
        recorded[row] = state.weight[row] / total
        recorded[seat.first_trace + row - seat.first] = state.q[row]
