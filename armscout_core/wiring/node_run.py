"""A controller node's run, which a new one replaces when joints seize."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from armscout_core.arrays import Array
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError, RunError
from armscout_core.learning.catalogue import Catalogue
from armscout_core.learning.plan import open_run
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder, fresh_run_path
from armscout_core.tasks.registry import load_arm_task
from armscout_core.wiring.node_plan import NodePlan

AT_HOME = 0.005  # rad within which a seized joint counts as locked at home


class NodeRun:
    """The run that a controller node plays now, with the folder that keeps it."""

    def __init__(self, agents: Catalogue, plan: NodePlan) -> None:
        self._agents, self._plan, self._options = agents, plan, plan.options
        self._live_values: dict[str, Any] = {}
        self.run = plan.open()

    def start_saving(self) -> None:
        """If there is anything to save. A provisional run leaves that to the one that replaces it."""
        if (self._options.learn or self._options.out) and not self._plan.is_provisional:
            self._keep()

    def set_live(self, key: str, value: Any) -> None:
        """For this run's agent, and for those that follow it."""
        self._live_values[key] = value
        self.run.agent.set_live(key, value)

    def without(self, seized: list[int], position: Array) -> Run:
        """A run with the `seized` joints locked where they stand. May be slow.

        It starts from nothing, unless the policy's actions mean the same without those joints.
        """
        old, task = self.run, self.run.arm_task
        keeps_policy = task.actions.spares_any_joint
        if seized and not (keeps_policy or (self._options.learn and self._plan.run.kind.learns_in_node)):
            raise RunError("this policy needs every free joint. Learn again without it, or repair the arm")
        locked = [str(joint + 1) for joint in sorted([*task.damage.locked, *seized])]
        away_from_home = [joint for joint in seized if abs(position[joint] - task.home[joint]) > AT_HOME]
        angles = {joint + 1: round(float(position[joint]), 4) for joint in away_from_home}
        damage = {"locked": locked, "locked_at": old.config.locked_at | angles}
        load_task = partial(load_arm_task, driver=self._options.driver)
        try:
            self.run = open_run(self._agents, load_task, Settings(old.config.model_dump() | damage))
        except InputError as error:
            raise RunError(f"cannot go on with the joints that are left: {error}") from error
        if keeps_policy:
            self.run.agent.restore(old.agent.tensors())
            self.run.progress = old.progress.model_copy()
        for key, value in list(self._live_values.items()):  # another thread may set one meanwhile
            self.run.agent.set_live(key, value)
        if old.folder:
            inside = (old.folder.path / f"locked-{'-'.join(locked)}{suffix}" for suffix in _suffixes())
            self.run.keep_in(RunFolder(next(path for path in inside if not os.path.lexists(path))))
        elif self._options.learn:
            self._keep()
        return self.run

    def _keep(self) -> None:
        path = Path(self._options.out) if self._options.out else fresh_run_path(self.run.config)
        self.run.keep_in(RunFolder(path), resuming=self._options.resume)


def _suffixes() -> Iterator[str]:
    yield ""
    yield from (f".{number}" for number in count(2))
