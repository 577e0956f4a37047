"""`faq explore` in a headless Chromium, as its benchmark and its tests drive it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# In milliseconds. A first use compiles the simulator.
PATIENCE = 180_000
# The point of the board's data at these pixels of the window. The board is a canvas, so only Bokeh knows.
PIXELS = """([x, y]) => {
    const view = Bokeh.index.query_one(view => view.model.css_classes?.includes("board"))
    const box = view.el.getBoundingClientRect()
    return [box.x + view.frame.x_scale.compute(x), box.y + view.frame.y_scale.compute(y)]
}"""


@contextmanager
def served(folder: Path, *arguments: str) -> Iterator[str]:
    """The address of an explorer that runs in `folder`."""
    command = [sys.executable, "-m", "faq_analysis", "explore", "--no-browser", *arguments]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@contextmanager
def chromium() -> Iterator[Browser]:
    if (path := shutil.which(os.environ.get("CHROMIUM", "chromium"))) is None:
        raise FileNotFoundError("install Chromium, or name a browser of its family in CHROMIUM")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=QUIET) as browser,
    ):
        yield browser


def open_page(page: Page, url: str) -> None:
    page.set_default_timeout(PATIENCE)
    page.goto(url)
    page.locator("pre.command").wait_for()


def click_board(page: Page, x: float, y: float) -> None:
    page.mouse.click(*page.evaluate(PIXELS, [x, y]))


def nudge_slider(page: Page, name: str, key: str = "ArrowRight") -> None:
    page.locator(f".field-{name} [role=slider]").first.press(key)
