"""Which simulated arm a run on a recover task has. A node's run is not told, so its folder keeps a file."""

from armscout_core.config.settings import Settings
from armscout_core.learning.checkpoint import Checkpoint
from armscout_core.learning.run_folder import RunFolder


def practised_faults(checkpoint: Checkpoint) -> Settings:
    """The setting `faults` of the arm that it practised on. Empty if that is not known."""
    file = RunFolder(checkpoint.path.parent).faults
    if file.is_file():
        return Settings.given({"faults": str(file.resolve())}, str(file))
    return Settings.given({"faults": checkpoint.metadata.config.get("faults")}, str(checkpoint.path))
