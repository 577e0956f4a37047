"""A graph as Python source, with plain loops over the actions. One text serves any number of actions."""

from collections.abc import Mapping

from faq_agents.tracing.graph import REDUCTIONS, Graph, Node

TEMPLATES = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "greater": "where({} > {}, 1.0, zero)",
    "greater_equal": "where({} >= {}, 1.0, zero)",
    "equal": "where({} == {}, 1.0, zero)",
    "not_equal": "where({} != {}, 1.0, zero)",
    "where": "where({} != 0.0, {}, {})",
    "spread": "{}",
    "sum": "{} + {}",
    "max": "maximum({}, {})",
    "min": "minimum({}, {})",
}
EMPTY = {"sum": "zero", "max": "zero - inf", "min": "zero + inf"}


class Loops:
    """The body of a function of `work`, `actions` and `arguments`, which writes `results` into `work`.

    `work` begins with `head` single numbers, and goes on in blocks with a number per action. A leaf named
    "input" has its place among those as its detail, and `results` maps blocks to nodes. The blocks from
    `free` up hold what one loop leaves for a later one. `constants` places other leaves in `arguments`.
    """

    def __init__(
        self, graph: Graph, results: Mapping[int, int], constants: Mapping[int, int], head: int, free: int
    ) -> None:
        self._nodes, self._constants, self._head = graph.nodes, constants, head
        needed = graph.needed_for(list(results.values()))
        # A reduction's value is known only after its loop, so whatever uses it belongs to a later one.
        self._loop_of: dict[int, int] = {}
        for place in needed:
            operands = self._nodes[place].operands
            self._loop_of[place] = max((self._known_from(operand) for operand in operands), default=0)
        last = max(map(self._known_from, needed), default=0)

        users = [(self._loop_of[place], self._nodes[place].operands) for place in needed]
        kept = {
            operand
            for loop, operands in [*users, (last, tuple(results.values()))]
            for operand in operands
            if self._is_computed_per_action(operand) and self._loop_of[operand] < loop
        }
        self._block_of = {place: free + count for count, place in enumerate(sorted(kept))}
        self.blocks = free + len(kept)
        self.lines = ["zero = filled(work, 0.0)"]
        for loop in range(last + 1):
            places = [place for place in needed if self._loop_of[place] == loop]
            self._write_loop(places, results if loop == last else {})

    def _write_loop(self, places: list[int], results: Mapping[int, int]) -> None:
        body: list[str] = []
        at_hand: set[int] = set()

        def named(place: int) -> str:
            """The node's variable, which is first loaded if it is not at hand in this loop."""
            node = self._nodes[place]
            if node.per_action and place not in at_hand:
                at_hand.add(place)
                kept = self._row(self._block_of[place]) if node.operands else self._leaf(place)
                body.append(f"v{place} = {kept}")
            return f"v{place}"

        for place in places:
            node = self._nodes[place]
            if node.operation in REDUCTIONS:
                self.lines.append(f"v{place} = {EMPTY[node.operation]}")
                body.append(f"v{place} = {_expression(node, [f'v{place}', named(node.operands[0])])}")
            elif node.operands:
                line = f"v{place} = {_expression(node, [named(operand) for operand in node.operands])}"
                (body if node.per_action else self.lines).append(line)
                at_hand.add(place)
                if place in self._block_of:
                    body.append(f"{self._row(self._block_of[place])} = v{place}")
            elif not node.per_action:
                self.lines.append(f"v{place} = {self._leaf(place)}")
        # All are loaded before any is stored, as one slot's old value may be another's new one.
        stores = [f"{self._row(block)} = {named(place)}" for block, place in results.items()]
        if body or stores:
            self.lines += ["for action in range(actions):", *(f"    {line}" for line in body + stores)]

    def _known_from(self, place: int) -> int:
        return self._loop_of[place] + (self._nodes[place].operation in REDUCTIONS)

    def _is_computed_per_action(self, place: int) -> bool:
        return self._nodes[place].per_action and bool(self._nodes[place].operands)

    def _leaf(self, place: int) -> str:
        node = self._nodes[place]
        if node.operation == "input":
            return self._row(node.detail) if node.per_action else f"work[{node.detail}]"
        if node.operation == "index":
            return "filled(work, action)"
        return f"filled(work, arguments[{self._constants[place]}])"

    def _row(self, block: object) -> str:
        return f"work[{self._head} + {block} * actions + action]"


def _expression(node: Node, operands: list[str]) -> str:
    if node.operation in TEMPLATES:
        return TEMPLATES[node.operation].format(*operands)
    return f"{node.operation}({', '.join(operands)})"
