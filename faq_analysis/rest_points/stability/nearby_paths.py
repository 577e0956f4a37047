"""The stability of a rest point whose eigenvalues cannot tell, from paths that start near it."""

import numpy as np

from faq_analysis.rest_points.stability.spectrum import Spectrum, Stability
from faq_analysis.theory.vector_fields.base import PolicyField, VectorField
from faq_analysis.theory.vector_fields.one_population import OnePopulation
from faq_env.support.arrays import Floats

FROM_PATHS = "Where the eigenvalues cannot tell, stability is judged by following nearby paths."
# Paths start this far away, and at least CLEARANCE times closer than any other rest point is.
RADIUS, CLEARANCE = 0.02, 20
STARTS, WINDOWS, LOOKS = 6, 12, 400
TOLERANCE = 1e-9
# Paths have come closer, or have left, when their distance has changed by these factors.
CLOSER, AWAY = 0.8, 3


def stability_from_paths(
    field: PolicyField, point: Floats, spectrum: Spectrum, rest_points: Floats, symmetric: bool = False
) -> Stability:
    """Paths are watched in windows of two turns. The point is neutral if they neither approach nor leave."""
    gaps = np.linalg.norm(rest_points - point, axis=1)
    # On a circle around a mixed point, touching the boundary would pass for approaching.
    room = point[point > 0].min() if spectrum.eigenvalues.imag.any() else np.inf
    radius = min(RADIUS, min(gaps[gaps > 1e-9].min(initial=np.inf), 2 * room) / CLEARANCE)
    towards = field.layout.softmax(np.random.default_rng(0).normal(0, 2, (STARTS, len(point))))
    followed: VectorField = field
    if symmetric:
        followed = OnePopulation(field)
        towards = np.tile(towards[:, field.layout.slices[0]], len(field.layout.shape))
    lengths = np.maximum(np.linalg.norm(towards - point, axis=1, keepdims=True), radius)
    coordinates = followed.to_coordinates(point + radius * (towards - point) / lengths)

    frequencies = abs(spectrum.eigenvalues.imag)
    turning = frequencies[frequencies * field.longest_time > 1e-3]
    window = 4 * np.pi / turning.min() if turning.size else field.usual_duration
    first = None
    for _ in range(WINDOWS):
        paths = followed.follow(coordinates, np.linspace(0, window, LOOKS), tolerance=TOLERANCE)
        distances, coordinates = np.linalg.norm(followed.to_policies(paths) - point, axis=-1), paths[:, -1]
        if (distances.min(axis=1) > AWAY * radius).any():
            return "unstable"
        first = distances.max(axis=1) if first is None else first
        if (distances.max(axis=1) < CLOSER * np.minimum(first, AWAY * radius)).all():
            return "stable"
    return "unstable" if (CLOSER * distances.max(axis=1) > first).all() else "neutral"
