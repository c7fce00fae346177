"""The EMU-Q paper's figure 2: U over a state of two numbers, after each of the first episodes."""

import numpy as np
from matplotlib.figure import Figure

from armscout.experiments.table import Table
from armscout.training import rollouts
from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError, warn
from armscout_core.learning.plan import open_run, require_no_import

COLOURS = ("#f0e442", "black", "white")  # of each episode's path
PIXELS = 80


def draw_uncertainty(table: Table) -> Figure | None:
    """A checkpoint has only the last U, so this plays the first seed's episodes again."""
    seed = table.experiment.first_seed
    given = next(iter(table.plan.configs.values())) | {"seed": seed, "episodes": len(COLOURS), "steps": None}
    stored = Settings.given(given, "the sweep")
    try:
        require_no_import(stored)
    except InputError:
        warn(["the plot of U is left out, since it would run a module that only the sweep's file names"])
        return None
    run = open_run(AGENTS, load_task, stored)
    store = run.agent.step_store
    if store is None or len(store.state_low) != 2:
        return None
    figure = Figure(figsize=(13, 4), layout="constrained")
    low, span, ends = store.state_low, store.state_span, [0]
    unit = np.linspace(0, 1, PIXELS)
    grid = np.array([[x, y] for y in unit for x in unit])
    for number, _ in enumerate(rollouts.train(run), 1):
        ends.append(len(store.visited))
        axes = figure.add_subplot(1, len(COLOURS), number)
        values = store.exploration_values(grid).reshape(PIXELS, PIXELS)
        mesh = axes.pcolormesh(low[0] + span[0] * unit, low[1] + span[1] * unit, values)
        figure.colorbar(mesh, label="U")
        for start, end, colour in zip(ends, ends[1:], COLOURS, strict=False):
            axes.plot(*(low + span * store.visited[start:end]).T, color=colour, linewidth=0.8)
        axes.set(title=f"After episode {number}", xlabel="position", ylabel="velocity")
    paths = "Episodes 1, 2 and 3 are yellow, black and white"
    figure.suptitle(f"U of pushing left: {run.config.agent} on {run.config.task}, seed {seed}. {paths}")
    return figure
