"""`armscout up` starts what the launch files do, from flags."""

import pytest

from armscout.cli.flags import flag_settings, loose_flags
from armscout.graphs.launch_arguments import graph_from_launch
from armscout.graphs.launch_plan import graph_from_flags
from armscout_core.errors import InputError


def graph_of(flags):
    return graph_from_flags(flag_settings(**loose_flags(flags.split(), like_launch=True)))


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        ("--locked 4,5,6 --lockstep kappa:=2", {"locked": "4,5,6", "lockstep": "true", "kappa": "2"}),
        (
            "--standin --driver=ros2_control --speed-share 0.5",
            {"standin": "true", "driver": "ros2_control", "speed_share": "0.5"},
        ),
    ],
)
def test_flags_give_the_launch_files_graph(flags, arguments):
    ours = graph_of(flags)
    theirs = graph_from_launch(arguments, [], "jaco-reach", hardware="driver" in arguments)
    assert (ours.parameters, ours.namespace, ours.environment) == (
        theirs.parameters,
        theirs.namespace,
        theirs.environment,
    )


def test_the_page_is_started_only_for_a_port_and_ends_no_graph():
    graph = graph_of("--port 8000")
    assert graph.parameters["page_node"] == {"port": 8000} and graph.outlives("page_node")
    assert "page_node" not in graph_of("").parameters


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--lokced 3", "--lokced: .*Did you mean 'locked'"),
        ("--port 70000", "--port"),
        ("--standin", "give --driver NAME"),
        ("--speed 2", "--speed is for a replay, and these flags start a simulation"),
        ("--driver ros2_control --lockstep", "--lockstep is for a simulation"),
        ("--bag a", "a replay needs both"),
    ],
)
def test_bad_flags_are_refused_by_name(flags, message):
    with pytest.raises(InputError, match=message):
        graph_of(flags)
