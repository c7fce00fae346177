"""`armscout demo`: learn and be scored over real ROS 2 in separate processes, if it is installed."""

import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path

from armscout.commands.learning import explaining_resume, saved, scored, training_bar
from armscout.graphs.graph import DISPLAY, Graph, shown, sim_graph
from armscout.graphs.processes import Process, ending_of, running_graph
from armscout.reports.runs import results
from armscout.reports.runs.outcome import Outcome
from armscout.training import rollouts
from armscout.training.opening import open_given
from armscout.training.progress import Bar, ProgressBars, score_with_bars
from armscout.training.rollouts import Scores
from armscout_core.config.files import numbered
from armscout_core.config.node_config import ControllerConfig
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError, RunError, warn
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder, fresh_run_path

NO_ROS = (
    "ROS 2 is not installed, and its wheels are for Linux x86_64 only. "
    "So the same agent and safety law run in this one process, without ROS."
)
POLL_SECONDS = 0.2  # between looks at the nodes' processes, while no event comes
PRIVATE_DOMAINS = range(20, 101)  # labs use the low ones; Linux's ephemeral ports start above these
Hear = Callable[[], list[EpisodeRecord] | None]  # waits for episodes to end; None once the controller has


def demo(given: Settings, out: Path | None, eval_episodes: int, record: str | None = None) -> results.Result:
    """An empty `record` means a bag inside the run folder."""
    for key in set(given.values) & set(ControllerConfig.model_fields) - {"checkpoint", "learn", "driver"}:
        raise InputError(f"{given.sources[key]}: the demo sets {key} itself")
    for key in {"seized", "rviz"} & set(given.values):
        raise InputError(f"{given.sources[key]}: the demo does not take {key}; armscout up does")
    plan = shown(sim_graph, given).plan
    folder = RunFolder(out or fresh_run_path(plan.run.config))
    options = {
        "out": str(folder.path),
        "lockstep": True,
        "eval_episodes": 0 if plan.task.practice else eval_episodes,
        "exit_when_done": True,
    }
    graph = shown(sim_graph, given | Settings(options), namespace=f"demo_{os.getpid()}")
    bag = None if record is None else Path(record or folder.bag)
    if bag and folder.path.resolve().is_relative_to(bag.resolve()):
        raise InputError(f"--record: a bag needs a folder of its own, and {bag} would hold the run")
    graph = graph.recorded(bag) if bag else graph
    has_ros = find_spec("rclpy") is not None
    if not has_ros and (bag or DISPLAY in graph.parameters):
        raise InputError("recording and viewer need rclpy: source ROS 2, or run: pip install '.[ros]'")
    demonstrate = _recover if plan.task.practice else _reach
    with explaining_resume(folder) if graph.learns else nullcontext():
        result = demonstrate(graph, folder, eval_episodes, has_ros)
    return result | {"ros": has_ros} | ({"bag": str(bag)} if bag else {})


def _reach(graph: Graph, folder: RunFolder, episodes: int, has_ros: bool) -> results.Result:
    if has_ros:
        with _over_ros(graph, folder) as hear_episodes:
            training, scores = _follow(graph, hear_episodes, folder, episodes)
    else:
        training, scores = _without_ros(graph, folder, episodes)
    # The report needs only the run's totals, and building its agent again may take long.
    run = Run.at_random(graph.plan.task, graph.plan.run.config)
    run.progress = load_checkpoint(folder.checkpoint).metadata.progress
    return scored(run, scores) | saved(folder, Outcome.of(run, training, scores))


def _recover(graph: Graph, folder: RunFolder, episodes: int, has_ros: bool) -> results.Result:
    """No node may know where the true hand can go, so this process does the scoring, as `eval` does."""
    if has_ros:
        with _over_ros(graph, folder) as hear_episodes:
            print("The arm is practising." if graph.learns else "Checking the stored model.", file=sys.stderr)
            while hear_episodes() is not None:
                pass
    else:
        _practise_without_ros(graph, folder)
    run = open_given(Settings(), load_checkpoint(folder.checkpoint))
    if not run.progress.episodes:
        raise RunError(f"{graph.controller} was stopped before it had finished")
    with ProgressBars(run.agent.task) as bars:
        scores = score_with_bars(bars, run, episodes, run.config.seed)
    return scored(run, scores) | saved(folder, Outcome.of(run, folder.records(), scores))


@contextmanager
def _over_ros(graph: Graph, folder: RunFolder) -> Iterator[Hear]:
    from armscout.graphs.connection import connected  # which needs rclpy

    logs = next(path for path in numbered(folder.path / "logs") if not os.path.lexists(path))
    logs.mkdir(parents=True)
    domain = random.choice([d for d in PRIVATE_DOMAINS if str(d) != os.environ.get("ROS_DOMAIN_ID")])
    with (
        running_graph(graph, domain, logs) as nodes,
        connected(graph.namespace, graph.environment, domain) as connection,
    ):
        started = ", ".join(f"{name} (pid {process.pid})" for name, process in nodes.items())
        print(f"Started {started} in ROS domain {domain}, namespace {graph.namespace}", file=sys.stderr)

        def hear_episodes() -> list[EpisodeRecord] | None:
            if not _is_running(nodes, graph, logs):
                return None
            ends = [each for each in connection.events(POLL_SECONDS) if each.name == "episode_end"]
            return [EpisodeRecord.model_validate(each.values) for each in ends]

        yield hear_episodes
    for name in (name for name in nodes if graph.outlives(name) and nodes[name].returncode != 0):
        warn([ending_of(name, nodes[name], logs)])


def _without_ros(graph: Graph, folder: RunFolder, episodes: int) -> tuple[list[EpisodeRecord], Scores]:
    print(NO_ROS, file=sys.stderr)
    run = graph.plan.open()
    with run.kept_in(folder), ProgressBars(run.agent.task) as bars:
        training = training_bar(bars, run.config, run.progress) if graph.learns else None
        if training:
            for record in rollouts.train_by_episode(run):
                training.add(record)
        scores = score_with_bars(bars, run, episodes, run.config.seed)
        for record in scores.own:
            folder.append(record)
    return training.episodes if training else [], scores


def _practise_without_ros(graph: Graph, folder: RunFolder) -> None:
    print(NO_ROS, file=sys.stderr)
    run = graph.plan.open()
    run.config = run.config.model_copy(update={"faults": graph.parameters["sim_node"]["faults"]})
    with run.kept_in(folder):
        for _ in rollouts.train_by_episode(run):
            pass


def _follow(
    graph: Graph, hear_episodes: Hear, folder: RunFolder, episodes: int
) -> tuple[list[EpisodeRecord], Scores]:
    """Shows the controller's episodes as they end, and measures chance meanwhile."""
    plan, config = graph.plan, graph.plan.run.config
    random_episodes = rollouts.evaluate(Run.at_random(plan.task, config), episodes, config.seed)
    with ProgressBars(plan.task) as bars:
        phases = {"training": training_bar(bars, config, plan.progress)} if graph.learns else {}
        phases["evaluation"] = evaluation = Bar(bars, "evaluation", episodes)
        chance = Bar(bars, "chance", episodes)
        while (heard := hear_episodes()) is not None:
            for record in heard:
                phases[record.phase].add(record)
            if not heard and (random_episode := next(random_episodes, None)):
                chance.add(random_episode)
        # The controller may have exited before its last events arrived.
        shown = sum(len(bar.episodes) for bar in phases.values())
        for stored in folder.records()[shown:]:
            phases[stored.phase].add(stored)
        if len(evaluation.episodes) < episodes:
            raise RunError(f"{graph.controller} was stopped before it had finished")
        for random_episode in random_episodes:
            chance.add(random_episode)
    return phases["training"].episodes if graph.learns else [], Scores(evaluation.episodes, chance.episodes)


def _is_running(nodes: dict[str, Process], graph: Graph, logs: Path) -> bool:
    for name, process in nodes.items():
        if process.poll() is None or graph.outlives(name):
            continue
        if name == graph.controller and process.returncode == 0:
            return False
        raise RunError(ending_of(name, process, logs))
    return True
