"""The simulator keeps its true faults in a file, but never in a user's."""

from unittest.mock import Mock

import pytest

from armscout_core.config.node_config import SimConfig
from armscout_core.errors import InputError
from sim.registry import node_plant
from tests.helpers import OFFSET_AND_WEAK, recover_task


def test_it_replaces_only_its_own_file(tmp_path):
    faulty_cell = pytest.importorskip("sim.faulty_cell")
    file = tmp_path / "faults.yaml"

    def start(faults):
        config = SimConfig(task="jaco-recover", faults=faults, faults_out=str(file))
        faulty_cell.FaultyCell(Mock(), node_plant(recover_task(), config), config)

    start("none")
    start(OFFSET_AND_WEAK)
    (tmp_path / ".armscout-written").unlink()  # the same content is no loss, whoever wrote it
    start(str(file))
    file.write_text(mine := "# mine\n" + file.read_text())
    with pytest.raises(InputError, match="would replace"):
        start(str(file))
    assert file.read_text() == mine
