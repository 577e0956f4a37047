"""Reading a figure back."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.legend import Legend


def drawn(ax, kind):
    return [artist for artist in ax.collections if isinstance(artist, kind)]


def lines(ax, role):
    return [line.get_xydata() for line in ax.lines if line.get_gid() == role]


def legend_labels(ax):
    return {text.get_text() for text in ax.figure.legends[0].get_texts()}


def assert_text_fits(drawn):
    figure = np.ravel(drawn)[0].get_figure(root=True)
    figure.set_dpi(100)
    figure.draw_without_rendering()
    pieces = list(figure.findobj(Legend))
    for ax in figure.findobj(plt.Axes):
        sides = ("taxis", "laxis", "raxis") if ax.name == "ternary" else ("xaxis", "yaxis")
        # A cube's slanted labels have upright boxes, which overlap where the letters do not.
        labels = [] if ax.name == "3d" else [getattr(ax, side).label for side in sides]
        titles = [text for text in ax.get_children() if isinstance(text, plt.Text) and text not in ax.texts]
        pieces += [text for text in (*titles, *labels) if text.get_text()]
    boxes = {piece: piece.get_window_extent() for piece in pieces}
    for piece, box in boxes.items():
        assert all(figure.bbox.padded(1).contains(*corner) for corner in box.corners()), piece
    for one, other in combinations(boxes, 2):
        assert not boxes[one].overlaps(boxes[other]), (one, other)
