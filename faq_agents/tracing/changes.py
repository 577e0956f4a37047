"""What a rule's update adds to its slots, which theory averages over the rounds that could be played."""

import functools

from faq_agents.tracing.graph import Graph
from faq_agents.tracing.program import FIRST_SLOT, POLICY, REWARD, REWARDS, Program

CONSTANT, AFFINE, CURVED = 0, 1, 2


class ChangeProgram(Program):
    """Its tasks are "policy" and "change", which leaves the slots and fills as many blocks after them.

    If it `is_affine` in the rewards, the mean rewards give the mean change.
    """

    is_affine: bool

    def _tasks(self, policy: int, slots: list[int]) -> dict[str, dict[int, int]]:
        changes = [
            _difference(self._graph, node, self._input(block, per_action=True).node)
            for block, node in enumerate(slots, FIRST_SLOT)
        ]
        rewards = {self._input(REWARD).node, self._input(REWARDS, per_action=True).node}
        self.is_affine = _degree(self._graph, changes, rewards) <= AFFINE
        return {"policy": {POLICY: policy}, "change": dict(enumerate(changes, FIRST_SLOT + len(slots)))}


def _difference(graph: Graph, new: int, old: int) -> int:
    """new − old, cancelled by algebra where it can be: a tiny step would lose its digits in old + step."""
    zero, one, apply = graph.leaf("constant", "0.0"), graph.leaf("constant", "1.0"), graph.apply

    def excess(factor: int) -> int:
        return apply("multiply", apply("subtract", factor, one), old)

    def in_any_case(place: int) -> int:
        found = cancelled(place)
        return apply("subtract", place, old) if found is None else found

    @functools.cache
    def cancelled(place: int) -> int | None:
        if place == old:
            return zero
        operation, operands = graph.nodes[place][:2]
        if operation == "where":
            return apply("where", operands[0], *map(in_any_case, operands[1:]))
        if operation in ("maximum", "minimum"):
            return apply(operation, *map(in_any_case, operands))
        if operation in ("add", "multiply") and (operands[1] == old or cancelled(operands[0]) is None):
            operands = operands[::-1]
        if operation not in ("add", "subtract", "multiply", "divide"):
            return None
        if (change := cancelled(operands[0])) is None:
            return None
        other = operands[1]
        if operation == "multiply":
            return apply("add", apply("multiply", change, other), excess(other))
        if operation == "divide":
            return apply("divide", apply("subtract", change, excess(other)), other)
        return apply(operation, change, other)

    return in_any_case(new)


def _degree(graph: Graph, results: list[int], variables: set[int]) -> int:
    """How the results depend on these leaves: not at all, affinely, or in any other way."""
    degrees: dict[int, int] = {}
    for place in graph.needed_for(results):
        operation, operands = graph.nodes[place][:2]
        each = [degrees[operand] for operand in operands]
        if not any(each):
            degrees[place] = AFFINE if place in variables else CONSTANT
        elif operation == "multiply":
            degrees[place] = min(sum(each), CURVED)
        elif (
            operation in ("add", "subtract", "sum", "spread")
            or (operation == "divide" and each[1] == CONSTANT)
            or (operation == "where" and each[0] == CONSTANT)
        ):
            degrees[place] = max(each)
        else:
            degrees[place] = CURVED
    return max(degrees[place] for place in results)
