"""The runs of a start that belong together, so that their mean is a path that runs do take."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from faq_agents import Recording
from faq_analysis.dynamics.attraction import UNSETTLED
from faq_analysis.measures.outcomes.places import places_of
from faq_analysis.measures.outcomes.stretches import Stretches
from faq_analysis.measures.outcomes.tally import FEWEST_RECORDS, labelled_ends
from faq_env.support.arrays import Floats, Indices

# Unsettled runs have parted where no run lies in a gap of probability this wide.
GAP = 0.2
# Runs in more groups than this are scattered, not parted.
MOST_GROUPS = 6
MOST_CELLS = 2000
# With more, runs are drawn as a mean over observations, in which outcomes look alike.
MOST_STATES = 16


def parted_runs(recording: Recording) -> list[list[Indices]]:
    """For each start, the runs of each outcome, and then those that are unsettled and far from any."""
    kept = recording.policies[0].shape[1]
    if kept == 1 or recording.game.states > MOST_STATES:
        return [[np.arange(kept)]] * recording.starts
    late = Stretches.of(recording.steps).tenth if len(recording.steps) >= FEWEST_RECORDS else [-1]
    paths = places_of(recording).paths(np.arange(recording.starts * kept), np.array(late))
    by_start = paths.reshape(recording.starts, kept, *paths.shape[1:])
    return [_groups(*start) for start in zip(labelled_ends(recording)[0], by_start, strict=True)]


def _groups(labels: Indices, paths: Floats) -> list[Indices]:
    is_unsettled = labels == UNSETTLED
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels[~is_unsettled])]
    crowds = _crowds(paths) if is_unsettled.any() else labels
    for crowd in np.unique(crowds[is_unsettled]):
        members = crowds == crowd
        # A few stragglers around an outcome need no line of their own.
        if is_unsettled[members].mean() > 0.5 or not groups:
            groups.append(np.flatnonzero(members & is_unsettled))
    return groups if len(groups) <= MOST_GROUPS else [np.arange(len(labels))]


def _crowds(paths: Floats) -> Indices:
    # Runs that each sweep across a gap have not parted at it.
    gap = max(GAP, 2 * np.median(paths.std(axis=1).max(axis=1)))
    places, side = paths.mean(axis=1), gap / 4
    cells, cell = np.unique(np.round(places / side), axis=0, return_inverse=True)
    if not 1 < len(cells) <= MOST_CELLS:
        return np.zeros(len(places), np.intp)
    return fcluster(linkage(cells, "single", "chebyshev"), gap / side, "distance").astype(np.intp)[
        cell.ravel()
    ]
