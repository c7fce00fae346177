"""How a run's success rose, and how EMU-Q's uncertainty fell."""

import numpy as np
from matplotlib.axes import Axes

from armscout.analysis.intervals import wilson_interval
from armscout.reports.colours import BLUE, GREY, ORANGE
from armscout.reports.figures import share_upwards
from armscout_core.arrays import Array
from armscout_core.learning.run import Run


def draw_learning(axes: Axes, counts: dict[int, int], chance: int, targets: int) -> None:
    """`counts` are the targets that were reached, by the training steps."""
    low, high = np.array([wilson_interval(count, targets) for count in counts.values()]).T
    rates = [count / targets for count in counts.values()]
    axes.plot(list(counts), rates, color=BLUE, marker="o", label="agent, with its 95% interval")
    axes.fill_between(list(counts), low, high, color=BLUE, alpha=0.15, linewidth=0)
    axes.axhline(chance / targets, color=GREY, linestyle="--", label="random actions")
    axes.set(title=f"Learning, on {targets} unseen targets", xlabel="training steps", ylabel="reached")
    axes.set_xlim(0, None)
    share_upwards(axes, (0, 1.03))
    axes.legend(frameon=False)


def draw_mean_deviation(axes: Axes, maps: dict[int, Array]) -> None:
    for measure, label, colour in ((np.max, "largest", ORANGE), (np.mean, "mean", BLUE)):
        axes.plot(
            list(maps), [measure(each) for each in maps.values()], marker="o", color=colour, label=label
        )
    axes.set(
        title="Uncertainty over the mapped states", xlabel="training steps", ylabel="standard deviation of Q"
    )
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend(frameon=False)


def draw_map(axes: Axes, run: Run, maps: dict[int, Array], steps: int) -> None:
    store, everything = run.agent.step_store, np.array(list(maps.values()))
    assert store
    unit = np.linspace(0, 1, len(maps[steps]))
    mesh = axes.pcolormesh(unit, unit, maps[steps], vmin=0, vmax=everything.max())
    axes.figure.colorbar(mesh, label="standard deviation of Q")
    axes.set(title=f"Uncertainty after {steps:,} steps")
    axes.set(xlabel=f"{store.state_label(0)}, as a share of its range", ylabel=store.state_label(1))
