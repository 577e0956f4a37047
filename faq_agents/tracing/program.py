"""A rule's `policy` and `update`, as loops over one array of numbers."""

from collections.abc import Callable
from typing import Any

from faq_agents.rules.base import NEXT, LearningRule, argument_names, new_slots, with_schedules_read
from faq_agents.rules.schedules import Parameter
from faq_agents.tracing.adapting import for_stand_ins
from faq_agents.tracing.graph import Graph
from faq_agents.tracing.loops import Loops
from faq_agents.tracing.stand_ins import StandIn

# The array begins with two single numbers. Blocks with a number per action follow, the slots' among them.
ACTION, REWARD, HEAD = 0, 1, 2
POLICY, REWARDS, FIRST_SLOT = 0, 1, 2


class Program:
    """The lines of two tasks: "policy" fills the policy's block, and "update" replaces the slots.

    Every number in the rule becomes one of the `arguments`, so other parameters give the same `lines`.
    """

    def __init__(self, rule: LearningRule, actions: int, has_states: bool = False) -> None:
        rule.check_has_code()
        self.rule, self.actions, self._graph = rule, actions, Graph()
        # The next state's slots follow this one's. Without states, they are this one's.
        self._to_next = len(rule.slots) if has_states else 0
        self._seen = with_schedules_read(rule, lambda schedule: self._leaf("schedule", schedule))
        (policy,) = self._traced("policy", lambda returned: [returned])
        slots = self._traced("update", lambda returned: new_slots(rule, "update", returned).values())
        results = self._tasks(policy, slots)

        nodes = self._graph.nodes
        places = [place for place, node in enumerate(nodes) if node.operation in ("constant", "schedule")]
        details: list[Any] = [nodes[place].detail for place in places]
        self.arguments: list[Parameter] = [float(each) if isinstance(each, str) else each for each in details]
        constants = {place: count for count, place in enumerate(places)}
        free = max(
            FIRST_SLOT + len(slots) + self._to_next,
            *(block + 1 for each in results.values() for block in each),
        )
        loops = {task: Loops(self._graph, each, constants, HEAD, free) for task, each in results.items()}
        self.lines = {task: tuple(each.lines) for task, each in loops.items()}
        self.size = HEAD + actions * max(each.blocks for each in loops.values())

    def rows(self, block: int, first: int = 0) -> slice:
        """Where a block lies, if the program's array begins at the row `first`."""
        return slice(first + HEAD + block * self.actions, first + HEAD + (block + 1) * self.actions)

    def _tasks(self, policy: int, slots: list[int]) -> dict[str, dict[int, int]]:
        """For each task, the node that it writes to each block."""
        changed = {
            block: node
            for block, node in enumerate(slots, FIRST_SLOT)
            if node != self._input(block, per_action=True).node
        }
        return {"policy": {POLICY: policy}, "update": changed}

    def _traced(self, name: str, as_results: Callable[[Any], Any]) -> list[int]:
        method = for_stand_ins(getattr(self._seen, name))

        def run() -> list[int]:
            returned = method(**{each: self._argument(each) for each in argument_names(method)})
            return [self._input(ACTION).lifted(value).node for value in as_results(returned)]

        try:
            results = self._graph.every_branch(run)
            if self._graph.every_branch(run) != results:
                raise TypeError("it gives another result each time, as random numbers or a counter would")
        except (TypeError, AttributeError, ValueError, IndexError) as error:
            raise TypeError(
                f"{type(self.rule).__name__}.{name} cannot be compiled, which simulate and MeanField need: "
                f"{error.__cause__ or error}. Agent and train run it as plain Python"
            ) from error
        return results

    def _argument(self, name: str) -> StandIn:
        if name == "action":
            return StandIn(self._graph, self.actions, self._input(ACTION).node, span=(0, self.actions - 1))
        if name == "reward":
            return self._input(REWARD)
        if name == "played":
            return (self._leaf("index", per_action=True) == self._input(ACTION)).astype(float)
        blocks = {"policy": POLICY, "rewards": REWARDS}
        for block, slot in enumerate(self.rule.slots, FIRST_SLOT):
            blocks |= {slot: block, NEXT + slot: block + self._to_next}
        return self._input(blocks[name], per_action=True)

    def _input(self, place: int, per_action: bool = False) -> StandIn:
        return self._leaf("input", place, per_action)

    def _leaf(self, operation: str, detail: Any = None, per_action: bool = False) -> StandIn:
        return StandIn(self._graph, self.actions, self._graph.leaf(operation, detail, per_action))
