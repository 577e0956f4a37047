"""One round of a player whose rule is a traced program. Its rows of `state.work` begin at `first_work`."""

from typing import Any

from faq_agents.jit.addresses import call_address
from faq_agents.jit.vectors.lanes import inline, row_address
from faq_agents.jit.vectors.vector_math import as_float, look_up, uniform
from faq_agents.simulator.kernels.state import State, pick, reward_instead, total_of
from faq_agents.tracing.program import ACTION, FIRST_SLOT, HEAD, POLICY, REWARD, REWARDS


@inline
def first_row(seat: Any, block: int) -> int:
    return seat.first_work + HEAD + block * (seat.end - seat.first)


@inline
def run_task(address: int, seat: Any, arguments: Any, state: State) -> None:
    call_address(address, arguments, row_address(state.work, seat.first_work), seat.end - seat.first)


@inline
def act(seat: Any, arguments: Any, state: State, player: int) -> Any:
    run_task(seat.policy, seat, arguments, state)
    first, end = first_row(seat, POLICY), first_row(seat, POLICY + 1)
    mark = uniform(state.generator) * total_of(state.work, first, end)
    action = pick(mark, state, state.work, state.work, first, end)[0]
    state.action[player] = action
    return action


@inline
def learn(seat: Any, arguments: Any, payoffs: Any, state: State, player: int) -> None:
    state.work[seat.first_work + ACTION] = as_float(state.action[player])
    state.work[seat.first_work + REWARD] = look_up(payoffs, state.cell[0])
    if seat.needs_rewards:
        first = first_row(seat, REWARDS)
        for other in range(seat.end - seat.first):
            state.work[first + other] = reward_instead(seat, payoffs, state, player, other)
    run_task(seat.update, seat, arguments, state)


@inline
def record(seat: Any, arguments: Any, state: State, recorded: Any) -> None:
    run_task(seat.policy, seat, arguments, state)
    for action in range(seat.end - seat.first):
        recorded[seat.first + action] = state.work[first_row(seat, POLICY) + action]
    for row in range(seat.slots * (seat.end - seat.first)):
        recorded[seat.first_trace + row] = state.work[first_row(seat, FIRST_SLOT) + row]
