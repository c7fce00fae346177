"""The workspace that a damaged arm has left, beside a healthy arm's."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize

from armscout.reports.figures import Panel
from armscout_core.arrays import Array
from armscout_motion.reach_map import ReachMap

LOST = "#c9ccd1"
LEVELS = 0.05, 0.4, 0.75  # shares of the workspace's height, at which it is cut


def reach_panels(reach: ReachMap, table_height: float) -> list[Panel]:
    """Three level cuts, and the upright one through the base that has most left."""
    cubes, is_left = reach.cubes, np.isfinite(reach.errors)
    scale = Normalize(0, 1000 * np.percentile(reach.errors[is_left], 99) if is_left.any() else 1)
    across = max((0, 1), key=lambda axis: (is_left & (cubes[:, axis] == 0)).sum())
    cuts = [*((2, round(share * cubes[:, 2].max())) for share in LEVELS), (across, 0)]
    draw = partial(_draw_cut, reach=reach, origin=np.array([0, 0, table_height]), scale=scale)
    return [partial(draw, normal=normal, layer=layer) for normal, layer in cuts]


def _draw_cut(axes: Axes, reach: ReachMap, origin: Array, scale: Normalize, normal: int, layer: int) -> None:
    cubes, edge = reach.cubes, reach.edge
    shown, is_cut = [axis for axis in range(3) if axis != normal], cubes[:, normal] == layer
    low, high = cubes.min(axis=0)[shown], cubes.max(axis=0)[shown]
    borders = [origin[axis] + edge * np.arange(a, b + 2) for axis, a, b in zip(shown, low, high, strict=True)]
    cells, shape = cubes[is_cut][:, shown] - low, high - low + 1
    healthys = _picture(cells, np.where(reach.is_healthys[is_cut], 1, np.nan), shape)
    axes.pcolormesh(*borders, healthys, cmap=ListedColormap([LOST]))
    mesh = axes.pcolormesh(*borders, _picture(cells, 1000 * reach.errors[is_cut], shape), norm=scale)
    axes.figure.colorbar(mesh, label="expected error (mm); grey is lost")
    axes.plot(0, 0, "k+")
    start = origin[normal] + layer * edge
    axes.set(title=f"Workspace, {'xyz'[normal]} from {start:.2g} to {start + edge:.2g} m", aspect="equal")
    axes.set(xlabel=f"{'xyz'[shown[0]]} (m)", ylabel=f"{'xyz'[shown[1]]} (m)")


def _picture(cells: Array, values: Array, shape: Array) -> Array:
    picture = np.full(shape[::-1], np.nan)
    picture[cells[:, 1], cells[:, 0]] = values
    return picture
