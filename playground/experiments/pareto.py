"""The Pareto frontier of points on two metrics."""

import numpy as np
from numpy.typing import ArrayLike

from playground.arrays import Bools


def compute_pareto_mask(x: ArrayLike, y: ArrayLike) -> Bools:
    """Return a boolean mask of the Pareto-optimal points, maximizing `x` and `y`.

    Equal points get the same result, and points with a NaN are excluded.
    """
    points = np.column_stack([x, y]).astype(float)
    mask = ~np.isnan(points).any(axis=1)
    sorted_points, inverse_indices = np.unique(points[mask], axis=0, return_inverse=True)
    y_values = sorted_points[:, 1]
    suffix_maxima = np.maximum.accumulate(y_values[::-1])[::-1]
    is_optimal = np.append(y_values[:-1] > suffix_maxima[1:], True)
    mask[mask] = is_optimal[inverse_indices.ravel()]
    return mask
