"""The workspace that a damaged arm has left, beside a healthy arm's."""

import numpy as np
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import SubFigure

from armscout_core.arrays import Array
from armscout_motion.reach_map import ReachMap

LOST = "#c9ccd1"
LEVELS = 0.05, 0.4, 0.75  # shares of the workspace's height, at which it is cut


def draw_reach(figure: SubFigure, reach: ReachMap, table_height: float) -> None:
    """Three level cuts, and the upright one through the base that has most left."""
    cubes, edge, errors = reach.cubes, reach.edge, 1000 * reach.errors
    is_left = np.isfinite(errors)
    scale = Normalize(0, np.percentile(errors[is_left], 99) if is_left.any() else 1)
    across = max((0, 1), key=lambda axis: (is_left & (cubes[:, axis] == 0)).sum())
    cuts = [*((2, round(share * cubes[:, 2].max())) for share in LEVELS), (across, 0)]
    origin, panels = np.array([0, 0, table_height]), figure.subplots(1, len(cuts))
    for axes, (normal, layer) in zip(panels, cuts, strict=True):
        shown, is_cut = [axis for axis in range(3) if axis != normal], cubes[:, normal] == layer
        low, high = cubes.min(axis=0)[shown], cubes.max(axis=0)[shown]
        borders = [
            origin[axis] + edge * np.arange(a, b + 2) for axis, a, b in zip(shown, low, high, strict=True)
        ]
        cells, shape = cubes[is_cut][:, shown] - low, high - low + 1
        healthys = _picture(cells, np.where(reach.is_healthys[is_cut], 1, np.nan), shape)
        axes.pcolormesh(*borders, healthys, cmap=ListedColormap([LOST]))
        mesh = axes.pcolormesh(*borders, _picture(cells, errors[is_cut], shape), norm=scale)
        axes.plot(0, 0, "k+")
        start = origin[normal] + layer * edge
        title = f"{'xyz'[normal]} from {start:.2g} to {start + edge:.2g} m"
        axes.set(xlabel=f"{'xyz'[shown[0]]} (m)", ylabel=f"{'xyz'[shown[1]]} (m)", aspect="equal")
        axes.set_title(title, size=10)
    figure.colorbar(mesh, ax=panels, label="expected error (mm)", shrink=0.7, pad=0.02)
    figure.suptitle(
        f"It still reaches {reach.share_left:.0%} of a healthy arm's workspace. Grey is what it has lost."
    )


def _picture(cells: Array, values: Array, shape: Array) -> Array:
    picture = np.full(shape[::-1], np.nan)
    picture[cells[:, 1], cells[:, 0]] = values
    return picture
