"""The settings of the runs: their initial Q-values, their starts, their length and their number."""

from collections.abc import Callable, Sequence
from typing import Any

from bokeh.models import Button, CategoricalSlider, RadioButtonGroup, Slider

from faq_agents import LearningRule, random_starts
from faq_agents.runs.levels import Q_LEVELS, level_of
from faq_analysis.experiments.run_outputs import is_read_as_play
from faq_analysis.explorer.entries import Start, rounded_policy, starts_for
from faq_analysis.explorer.page import look
from faq_env import Game
from faq_env.support import defaults
from faq_env.support.checks import discrete_index, number_in, one_of

STOPS = {
    "steps": [digit * 10**power for power in range(2, 9) for digit in (1, 2, 5)],
    "runs": [2**power for power in range(11)],
    "seed": list(range(21)),
}
# Sixteen runs in all take no longer than one.
MOST_STARTS, FIRST_RUNS = 4, 4
FIRST_VALUES = {"steps": defaults.STEPS, "runs": FIRST_RUNS, "seed": 0}
# In the dilemma, pessimists go to mutual cooperation, straight against the flow.
FIRST_LEVEL = "pessimistic"
FIRST_STARTS: dict[tuple[int, ...], list[Start]] = {
    (2, 2): [((0.8, 0.2), (0.8, 0.2)), ((0.5, 0.5), (0.8, 0.2)), ((0.8, 0.2), (0.2, 0.8))],
    (3, 3): [((0.6, 0.25, 0.15),) * 2],
}
LEVEL_STOPS = 100


class RunForm:
    def __init__(self, changed: Callable[[], object]) -> None:
        self._changed = changed
        self.starts: list[Start] = []
        self._draws, self._is_following = 0, False
        names = list(Q_LEVELS)
        self._named_level = RadioButtonGroup(labels=names, active=names.index(FIRST_LEVEL), **look.WIDE)
        self._named_level.stylesheets = [".bk-btn { padding-left: 0; padding-right: 0; }"]
        look.on_change(self._named_level, changed, "active")
        self._level = Slider(start=0, end=1, value=0, title="initial Q-values", **look.SLIDER)
        self._level.update(css_classes=["field-q_level"], format="0[.][0000]")
        look.on_change(self._level, self._move_level)
        self._sliders = {name: look.on_change(_slider(name), changed) for name in STOPS}
        self.root = look.column(look.heading("Runs"), self._level, self._named_level, *self._sliders.values())
        self.buttons = [Button(label="Random start"), Button(label="Only the last")]
        self.buttons[0].on_click(lambda: self.add(self._random_start()))
        self.buttons[1].on_click(self._keep_last)

    def add(self, start: Start) -> None:
        """It takes the place of the oldest, when there are too many."""
        self.starts = [*self.starts, start][-MOST_STARTS:]
        self._changed()

    def settings(self, game: Game, rules: Sequence[LearningRule]) -> dict[str, Any]:
        self._game = game
        if not self.starts or tuple(map(len, self.starts[0])) != game.shape:
            self.starts = FIRST_STARTS.get(game.shape) or [self._random_start()]
        settings: dict[str, Any] = {"starts": starts_for(game, rules, self.starts)}
        settings["count_play"] = is_read_as_play(game, rules)
        for name, slider in self._sliders.items():
            stops = {f"{stop:,}": stop for stop in STOPS[name]}
            settings[name] = stops[one_of(name, slider.value, stops)]
        return settings | {"q_level": self._q_level(game, rules)}

    def _q_level(self, game: Game, rules: Sequence[LearningRule]) -> float | str:
        seats = [(player, rule) for player, rule in enumerate(rules) if "q_values" in rule.slots]
        for widget in self._level, self._named_level:
            look.set_enabled(widget, bool(seats))
        if not seats:
            return defaults.Q_LEVEL
        level: float | str
        if self._named_level.active is None:
            level = value = float(f"{number_in('q_level', self._level.value):.6g}")
        else:
            level = list(Q_LEVELS)[discrete_index("q_level", self._named_level.active, len(Q_LEVELS))]
            value = float(level_of(level, game, *seats[0]))
        reach = [value, *(float(level_of(name, game, *seat)) for name in Q_LEVELS for seat in seats)]
        low, high = (number_in("the initial Q-value", end(reach)) for end in (min, max))
        high = high if high > low else low + max(abs(low), 1)
        self._is_following = True
        self._level.update(start=low, end=high, step=(high - low) / LEVEL_STOPS, value=value)
        self._is_following = False
        return level

    def _move_level(self) -> None:
        if self._is_following:
            return
        if self._named_level.active is None:
            self._changed()
        else:
            self._named_level.active = None  # That is a change too.

    def _random_start(self) -> Start:
        self._draws += 1
        return tuple(map(rounded_policy, random_starts(self._game, 1, seed=self._draws)[0]))

    def _keep_last(self) -> None:
        self.starts = self.starts[-1:]
        self._changed()


def _slider(name: str) -> Any:
    stops, first = [f"{stop:,}" for stop in STOPS[name]], f"{FIRST_VALUES[name]:,}"
    options = {"title": name, "css_classes": [f"field-{name}"], **look.SLIDER}
    return CategoricalSlider(categories=stops, value=first, **options)
