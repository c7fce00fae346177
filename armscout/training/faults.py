"""Which simulated arm a run has. A node's run is not told, so its folder keeps a file."""

from armscout.simulator import sim
from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.checkpoint import Checkpoint
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder
from armscout_core.learning.self_model import load_practice
from armscout_core.robot.faults import Fault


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
    return sim.load_faults(config.faults, run.arm_task, config.seed)


def simulated_arm(config: RunConfig, faults: str | None) -> tuple[str | None, int, bool]:
    """A simulated arm's faults, its seed, and whether it is rough. With a `self_model`, its practice's."""
    if config.self_model is None:
        return faults, config.seed, config.rough and not config.dynamics
    practice = load_practice(config.self_model)
    faults = faults or practised_faults(practice).values.get("faults")
    if faults is None:
        unknown = f"{practice.path} did not practise in simulation, so nobody knows its arm's true faults"
        raise InputError(f"{unknown}. To simulate that arm, also give faults")
    stored = practice.metadata.config
    return faults, stored["seed"], stored["rough"] and not stored.get("dynamics")
