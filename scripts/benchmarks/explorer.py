"""The explorer's redraw, from a key or a click in Chromium to the frame that shows the new runs."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.browser import chromium, click_board, nudge_slider, open_page, served
from benchmarks.timing import heading, row

GAMES = ("prisoners_dilemma", "matching_pennies")
LEARNERS = ("q_learning", "faq")
REPEATS = 9
# The command is the last thing that a redraw changes. Playwright's own delays stay outside this clock.
STOPWATCH = """command => {
    window.redraw = new Promise(resolve => {
        let began
        for (const kind of ["keydown", "pointerup"])
            addEventListener(kind, event => began ??= event.timeStamp, {capture: true, once: true})
        const afterNextFrame = action => requestAnimationFrame(() => setTimeout(action))
        new MutationObserver(() => afterNextFrame(() => resolve(performance.now() - began)))
            .observe(command.getRootNode(), {childList: true, subtree: true})
    })
}"""
# Bokeh takes two quick clicks for a double one.
PAUSE_MILLISECONDS = 400


def redraw_times(page: Page, actions: Sequence[Callable[[], None]]) -> str:
    """Milliseconds, after a first redraw to warm up."""
    times = []
    for action in actions:
        page.wait_for_timeout(PAUSE_MILLISECONDS)
        page.locator("pre.command").evaluate(STOPWATCH)
        action()
        times.append(page.evaluate("window.redraw"))
    return f"{np.median(times[1:]):.0f} ({max(times[1:]):.0f})"


def main() -> None:
    heading("Explorer", "Learner", "Slider: median (worst), ms", "Click")
    with tempfile.TemporaryDirectory() as folder, served(Path(folder)) as url, chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        open_page(page, url)
        for game in GAMES:
            for learner in LEARNERS:
                page.locator(".game select").select_option(game)
                page.locator(".learner select").select_option(learner)
                page.locator("pre.command", has_text=f"{game} --learner {learner}").wait_for()
                keys = np.resize(["ArrowRight", "ArrowLeft"], 1 + REPEATS).tolist()
                slides = [partial(nudge_slider, page, "temperature", key) for key in keys]
                points = np.random.default_rng(0).uniform(0.1, 0.9, (1 + REPEATS, 2)).tolist()
                clicks = [partial(click_board, page, *point) for point in points]
                row(f"`{game}`", f"`{learner}`", redraw_times(page, slides), redraw_times(page, clicks))
