import shutil
from pathlib import Path

from tests.helpers import ROOT

OUTPUTS = {"build", "runs", "ros2_ws"}  # at the top only: a package may have such a name too


def copy_checkout(folder):
    """Without what a build or a run has left in it."""
    hidden = shutil.ignore_patterns(".*", "*.egg-info")

    def ignored(place, names):
        return hidden(place, names) | (OUTPUTS if Path(place) == ROOT else set())

    shutil.copytree(ROOT, folder, ignore=ignored)
