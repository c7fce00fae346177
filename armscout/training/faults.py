"""Which simulated arm a run on a recover task has. A node's run is not told, so its folder keeps a file."""

from armscout.simulator import sim
from armscout_core.config.settings import Settings
from armscout_core.learning.checkpoint import Checkpoint
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder
from armscout_core.robot.faults import Fault
from armscout_core.tasks.recover import RecoverTask


def practised_faults(checkpoint: Checkpoint) -> Settings:
    """The setting `faults` of the arm that it practised on. Empty if that is not known."""
    file = RunFolder(checkpoint.path.parent).faults
    if file.is_file():
        return Settings.given({"faults": str(file.resolve())}, str(file))
    return Settings.given({"faults": checkpoint.metadata.config.get("faults")}, str(checkpoint.path))


def true_faults(run: Run) -> list[Fault] | None:
    """None for a run on a physical arm."""
    config = run.config
    if config.faults is None:
        return None
    return sim.load_faults(config.faults, RecoverTask.of(run.arm_task), config.seed)
