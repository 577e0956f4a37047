"""The arithmetic that a function does, as a list of steps."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

REDUCTIONS = ("sum", "max", "min")
MOST_BRANCHES = 256


class Node(NamedTuple):
    """One value: a number, or a number per action. Truth is 1 or 0.

    A leaf has no `operands`, and its `detail` says which input or constant it is.
    """

    operation: str
    operands: tuple[int, ...]
    per_action: bool
    detail: Hashable = None


class Graph:
    """Nodes, each after its operands and each only once. A node is known by its place."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._places: dict[Node, int] = {}
        self._answers: dict[int, bool] = {}
        self._choices: dict[tuple[int, int, int], int] = {}

    def leaf(self, operation: str, detail: Hashable = None, per_action: bool = False) -> int:
        return self._place(Node(operation, (), per_action, detail))

    def apply(self, operation: str, *operands: int) -> int:
        per_action = any(self.nodes[operand].per_action for operand in operands)
        if operation in (*REDUCTIONS, "spread"):
            per_action = operation == "spread"
        return self._place(Node(operation, operands, per_action))

    def needed_for(self, results: Sequence[int]) -> list[int]:
        """These nodes and all that they are made from, in order."""
        needed = set(results)
        for place in reversed(range(len(self.nodes))):
            if place in needed:
                needed.update(self.nodes[place].operands)
        return sorted(needed)

    def decide(self, condition: int) -> bool:
        """Which way an `if` goes in the present pass of `every_branch`."""
        if len(self._answers) > MOST_BRANCHES:
            raise TypeError("it loops for a number of times that differs from run to run")
        return self._answers.setdefault(condition, True)

    def every_branch(self, function: Callable[[], Sequence[int]]) -> list[int]:
        """The function's results. It runs once for each way through its `if`s, which become `where`s."""
        passes = 0

        def explore(given: dict[int, bool]) -> list[int]:
            nonlocal passes
            if (passes := passes + 1) > MOST_BRANCHES:
                raise TypeError(f"there are more than {MOST_BRANCHES} ways through its ifs: use np.where")
            answers = self._answers = dict(given)
            results, conditions = list(function()), list(answers)
            for depth in reversed(range(len(given), len(conditions))):
                earlier = {condition: answers[condition] for condition in conditions[:depth]}
                otherwise = explore(earlier | {conditions[depth]: False})
                results = [
                    self._choose(conditions[depth], *pair) for pair in zip(results, otherwise, strict=True)
                ]
            return results

        return explore({})

    def _choose(self, condition: int, chosen: int, otherwise: int) -> int:
        """`where`, put as deep inside the two values as they agree, so that shared work is done once."""
        if chosen == otherwise:
            return chosen
        if (key := (condition, chosen, otherwise)) not in self._choices:
            first, second = self.nodes[chosen], self.nodes[otherwise]
            if first.operands and first.operation == second.operation:
                pairs = zip(first.operands, second.operands, strict=True)
                self._choices[key] = self.apply(
                    first.operation, *(self._choose(condition, *p) for p in pairs)
                )
            else:
                self._choices[key] = self.apply("where", *key)
        return self._choices[key]

    def _place(self, node: Node) -> int:
        if node not in self._places:
            self._places[node] = len(self.nodes)
            self.nodes.append(node)
        return self._places[node]
