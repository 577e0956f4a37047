"""Each player's learner, with a control for each of its fields."""

from collections.abc import Callable
from typing import Any

from bokeh.models import CategoricalSlider, Checkbox, Select, TextInput

from faq_agents import FixedStrategy, LearningRule
from faq_agents.rules.registry import LEARNERS, rule_class_of
from faq_analysis.explorer.controls import Control, controls_of, label_of, rule_with
from faq_analysis.explorer.entries import parse_value, rounded_policy, value_text
from faq_analysis.explorer.page import look
from faq_env import Game
from faq_env.support.checks import one_of

FIRST_LEARNER = "q_learning"


class Seat:
    """One learner's controls. It begins as a copy of the seat that it is `like`."""

    def __init__(self, actions: int, changed: Callable[[], object], like: "Seat | None") -> None:
        self._actions, self._changed = actions, changed
        self._name: str = FIRST_LEARNER if like is None else like._name
        self.choice = Select(value=self._name, options=list(LEARNERS), css_classes=["learner"], **look.INPUT)
        look.on_change(self.choice, self._choose)
        self.message, self._box = look.message_box("learner-message"), look.column()
        self.root = look.column(self.choice, self.message, self._box, flex="1 1 9em")
        self._widgets: list[tuple[Control, Any]] = [] if like is None else like._widgets
        self._build(keeps_text=like is not None and like._actions == actions)

    def rule(self) -> LearningRule:
        values = {control.name: _value_of(control, widget) for control, widget in self._widgets}
        rule = rule_with(rule_class_of(self._name), values)
        for control, widget in self._widgets:
            look.set_enabled(widget, values[control.name] is None or getattr(rule, control.name) is not None)
        return rule

    def _choose(self) -> None:
        if self.choice.value in LEARNERS:
            self._name = self.choice.value
            self._build(keeps_text=True)
            self._changed()

    def _build(self, keeps_text: bool) -> None:
        """A field that is the same as before keeps its value, so two learners can be compared in one flow."""
        rule_class, before = rule_class_of(self._name), self._widgets
        self._widgets = []
        for control in controls_of(rule_class):
            # A named strategy needs states, so a fixed seat begins by playing evenly.
            first = rounded_policy([1] * self._actions) if rule_class is FixedStrategy else control.first
            text = label_of(first) if control.stops else value_text(first)
            if control.stops or keeps_text:
                text = next((widget.value for old, widget in before if old == control), text)
            self._widgets.append((control, look.on_change(_widget(control, text), self._changed)))
        # Real numbers come first, then counts, then the rest.
        ordered = sorted(self._widgets, key=lambda pair: (not pair[0].is_slider, type(pair[0].first) is int))
        self._box.children = [widget for _, widget in ordered]


class LearnerForm:
    def __init__(self, changed: Callable[[], object]) -> None:
        self._changed = changed
        self._alike = Checkbox(label="All players learn alike", active=True, css_classes=["alike"])
        look.on_change(self._alike, changed, "active")
        self._seats: list[Seat] = []
        self._seated: object = None
        self._box = look.row(**{"flex-wrap": "wrap"})
        self.root = look.column(look.heading("Learners"), self._alike, self._box)

    def rules(self, game: Game) -> list[LearningRule] | None:
        """Each player's rule, or None if one is refused, which then has the reason beside it."""
        self._arrange(game)
        rules, mistakes = [], {}
        for player in range(game.players):
            seat = self._seats[min(player, len(self._seats) - 1)]
            try:
                rule = seat.rule()
                seated = rule.for_seat(game, player)
                # A strategy's name becomes its policy, which the command line takes too.
                rules.append(rule if rule.learns else seated)
            except (ValueError, TypeError) as error:
                mistakes[seat] = str(error)
        for seat in self._seats:
            seat.message.text = mistakes.get(seat, "")
        return None if mistakes else rules

    def _arrange(self, game: Game) -> None:
        shape = game.shape[:1] if self._alike.active else game.shape
        if shape != self._seated:
            before = self._seats
            self._seated, self._seats = shape, []
            for player, actions in enumerate(shape):
                seat = Seat(actions, self._changed, before[min(player, len(before) - 1)] if before else None)
                seat.choice.title = f"player {player}" * (len(shape) > 1)
                self._seats.append(seat)
            self._box.children = [seat.root for seat in self._seats]


def _widget(control: Control, text: str) -> Any:
    options = {"title": control.name, "value": text, "css_classes": [f"field-{control.name}"]}
    if control.is_slider:
        return CategoricalSlider(categories=list(control.stops), **options, **look.SLIDER)
    if control.stops:
        return Select(options=list(control.stops), **options, **look.INPUT)
    return TextInput(**options, **look.INPUT)


def _value_of(control: Control, widget: Any) -> Any:
    if control.stops:
        return control.stops[one_of(control.name, widget.value, control.stops)]
    return parse_value(widget.value)
