"""One open page: its forms make an experiment, a worker computes it, and the results are drawn."""

import base64
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from bokeh.models import Button, RadioButtonGroup

from faq_analysis.experiments.experiment import Experiment
from faq_analysis.explorer.charts import Chart, chart_of
from faq_analysis.explorer.entries import Start
from faq_analysis.explorer.page import look
from faq_analysis.explorer.page.board import Board
from faq_analysis.explorer.page.game_form import GameForm
from faq_analysis.explorer.page.learner_form import LearnerForm
from faq_analysis.explorer.page.readout import Readout
from faq_analysis.explorer.page.run_form import RunForm
from faq_analysis.explorer.pictures import PATHS, TIME_SERIES, VIEW_FILES, Painter
from faq_analysis.explorer.scene import Scene
from faq_analysis.explorer.worker import Action, Task, Worker
from faq_env import Game
from faq_env.support.checks import discrete_index

TITLE = "Do learners follow their equation?"
INTRODUCTION = "Q-learners leave the grey flow. Switch the learner to <b>faq</b>, and they follow it."
VIEWS = list(VIEW_FILES)
# Work that ends sooner than this is not announced, so the page does not flicker.
PATIENCE_SECONDS = 0.6
POLL_MILLISECONDS = 200
# With room for a button, so that the picture does not jump when one appears.
STATUS_STYLE = {"min-height": "2.6em", "text-align": "center"}
PICTURE_STYLE = """
img { display: block; margin: auto; max-width: 100%; max-height: max(100vh - 12em, 24em); }
p { text-align: center; color: #555; }
pre { white-space: pre-wrap; }
"""


class Page:
    """Its methods run on Bokeh's thread, but for `_compute` and `_write`."""

    def __init__(self, document: Any, game: Game, game_file: str | None) -> None:
        self._document, self._first_game, self._game_file = document, game, game_file
        self._scene: Scene | None = None
        self._board: Board | None = None
        self._board_scene: Scene | None = None
        self._painter, self._readout = Painter(), Readout()
        self._drawer, self._saver = Worker(self._post, self._fail), Worker(self._post, self._report)
        self._games, self._learners = GameForm(game, self._change), LearnerForm(self._change)
        self._runs = RunForm(self._change)

        self._views = RadioButtonGroup(labels=VIEWS, active=0, css_classes=["views"], **look.WIDE)
        look.on_change(self._views, self._draw, "active")
        self._stage, self._picture = (
            look.column(),
            look.markup_box(css=PICTURE_STYLE, css_classes=["picture"]),
        )
        self._stage.children = [self._picture]
        self._message = look.message_box("page-message")
        self._status = look.text_box(color=look.GREY, flex="1 1 0", width="auto")
        self._status.update(css_classes=["status"], align="center")
        self._saved = look.text_box(**{"overflow-wrap": "anywhere"})
        self._saved.css_classes = ["saved"]
        self._cancel_button = _button("Cancel", self._cancel, button_type="warning", visible=False, margin=0)
        self._again_button = _button("Run again", self._draw, visible=False, margin=0)
        self._hint = ""

        document.title = "faq explore"
        document.add_root(self._layout())
        document.add_periodic_callback(self._show_status, POLL_MILLISECONDS)
        self._change()

    def close(self) -> None:
        self._drawer.close()
        self._saver.close()

    def _layout(self) -> Any:
        title = look.markup_box(f'<b style="font-size: 1.5em">{TITLE}</b> &ensp; {INTRODUCTION}')
        status = look.row(self._status, self._cancel_button, self._again_button, **STATUS_STYLE)
        save = _button("Save", self._save, button_type="primary")
        buttons = look.row(*self._runs.buttons, save, **{"flex-wrap": "wrap"})
        results = self._readout.numbers, buttons, self._saved, self._readout.recipes
        columns = look.row(
            look.column(self._games.root, self._learners.root, flex="1 1 20em"),
            look.column(self._views, status, self._message, self._stage, flex="4 1 30em"),
            look.column(self._runs.root, *results, flex="1 1 23em"),
            **{"flex-wrap": "wrap", "column-gap": "1em"},
        )
        return look.column(title, columns, **look.PAGE_STYLE)

    @property
    def _view(self) -> str:
        return VIEWS[discrete_index("view", self._views.active, len(VIEWS))]

    def _change(self) -> None:
        """A mistake leaves the picture as it is."""
        game = self._games.game
        if (rules := self._learners.rules(game)) is None:
            return
        try:
            experiment = Experiment(game, rules, **self._runs.settings(game, rules))
        except (ValueError, TypeError) as error:
            self._message.text = str(error)
            return
        self._scene = Scene(experiment, self._game_file if game == self._first_game else None)
        self._draw()

    def _click(self, chart: Chart, point: complex) -> None:
        # The board may still be that of the game before.
        is_current = tuple(map(len, self._runs.starts[-1])) == chart.game.shape
        if is_current and (start := chart.start_at(point, self._runs.starts[-1])):
            self._runs.add(start)

    def _draw(self) -> None:
        if self._scene is not None:
            self._message.text, self._again_button.visible = "", False
            self._drawer.submit(partial(self._compute, self._scene, self._view, self._runs.starts))

    def _compute(self, scene: Scene, view: str, starts: list[Start], task: Task) -> None:
        """Theory comes first, since it is quick."""
        chart = chart_of(scene.game) if view == PATHS else None
        needs_runs = view in (PATHS, TIME_SERIES)
        task.begin("Solving the equations")
        task.show(partial(self._readout.show_notes, scene.notes + (scene.landmarks.notes if chart else ())))
        if chart is not None:
            task.show(partial(self._show_backdrop, scene, chart, chart.arrows(scene.flow, starts)))
        elif not needs_runs:
            self._paint(scene, view, task)
        task.begin("Learning")
        scene.learn(task.progress)
        task.begin("Solving the equations")
        scene.compare()
        task.show(partial(self._show_result, scene))
        if chart is None and needs_runs:
            task.begin("Drawing")
            self._paint(scene, view, task)

    def _paint(self, scene: Scene, view: str, task: Task) -> None:
        picture = self._painter.paint(view, scene, task.progress)
        caption = "<br>".join(map(look.escaped, picture.caption.splitlines()))
        if picture.figure is None:
            markup = f"<pre>{caption}</pre>"
        else:
            data = base64.b64encode(picture.png()).decode()
            markup = f'<img alt="{view}" src="data:image/png;base64,{data}"><p>{caption}</p>'
        task.show(partial(self._show_picture, markup))

    def _show_backdrop(self, scene: Scene, chart: Chart, arrows: Any) -> None:
        if self._board is None or self._board.chart.game.actions != scene.game.actions:
            self._board = Board(chart, partial(self._click, chart))
        self._board.draw_backdrop(scene, arrows)
        self._board_scene = scene
        self._set_stage(self._board.root, chart.hint)

    def _show_picture(self, markup: str) -> None:
        self._board = None
        self._picture.text = markup
        self._set_stage(self._picture, "")

    def _set_stage(self, content: Any, hint: str) -> None:
        self._hint = hint
        if self._stage.children != [content]:
            self._stage.children = [content]

    def _show_result(self, scene: Scene) -> None:
        self._draw_paths(scene)
        self._readout.show(scene.result)

    def _draw_paths(self, scene: Scene) -> None:
        """As many as it has so far, and only over its own flow."""
        if self._board is not None and self._board_scene is scene:
            self._board.draw_paths(scene.runs, scene.result)
        elif self._board is not None:
            self._board.draw_paths(None)

    def _show_status(self) -> None:
        task = self._saver.busy_with or self._drawer.busy_with
        if task is None or time.monotonic() - task.began < PATIENCE_SECONDS:
            self._status.text, self._cancel_button.visible = self._hint, False
            return
        share = f" {task.share:.0%}" if task.share else " A first use compiles, and takes longer."
        self._status.text, self._cancel_button.visible = f"{task.activity}…{share}", True
        if task is self._drawer.busy_with and self._scene is not None and self._scene.result is None:
            self._draw_paths(self._scene)
            self._readout.set_current(False)

    def _cancel(self) -> None:
        if self._saver.busy_with:
            self._saver.cancel()
            self._report("Saving was cancelled.")
        if self._drawer.busy_with:
            self._drawer.cancel()
            self._fail("Cancelled.")

    def _fail(self, reason: str) -> None:
        """What is left of the settings before would pass for the result of these."""
        self._message.text, self._again_button.visible = reason, True
        self._picture.text = ""
        if self._scene is not None:
            self._show_result(self._scene)

    def _save(self) -> None:
        if self._scene is not None:
            self._report("")
            self._saver.submit(partial(self._write, self._scene, self._view))

    def _write(self, scene: Scene, view: str, task: Task) -> None:
        task.begin("Saving")
        paths = self._painter.save(view, scene, task.progress)
        names = ", ".join(path.name for path in paths)
        task.show(partial(self._report, f"Saved {names} in {paths[0].parent.absolute()}"))

    def _report(self, text: str) -> None:
        self._saved.text = text

    def _post(self, action: Action) -> None:
        self._document.add_next_tick_callback(action)


def _button(label: str, action: Callable[[], None], **options: Any) -> Any:
    button = Button(label=label, **options)
    button.on_click(lambda: action())
    return button
