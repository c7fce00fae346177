"""EMU-Q's speed against a plain Algorithm 1, and the node's memory. Run it on an idle machine.

.venv/bin/python -m benchmarks.speed
"""

import copy
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from armscout.graphs.graph import sim_graph
from armscout.graphs.processes import running_graph
from armscout.training import rollouts
from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task, make_env
from armscout_core.config.settings import Settings
from armscout_core.learning.agent import EpisodePlan
from armscout_core.learning.plan import open_run
from armscout_core.learning.run import Run
from armscout_core.tasks.task import Transition, as_observation
from benchmarks.measurement import new_parser
from benchmarks.origin import origin
from benchmarks.table import publish_figures
from emuq_node.emuq import Emuq
from rigs.plain_emuq import PlainEmuq

TRANSITIONS = 5_000
STEPS = 200
# Both sides do all 30 sweeps, so that they do the same work.
SETTINGS = {"features": 500, "max_sweeps": 30, "tolerance": 0}
Row = tuple[Any, ...]  # a transition as the plain algorithm takes it


def new_run(**settings: Any) -> Run:
    return open_run(AGENTS, load_task, Settings(settings))


def random_transitions(count: int) -> list[Transition]:
    env, rng = make_env(new_run().config), np.random.default_rng(0)
    before, transitions = as_observation(env.reset(seed=0)[0]), []
    while len(transitions) < count:
        action = rng.choice([-1.0, 1.0], env.action_space.shape)
        seen, reward, terminated, truncated, _ = env.step(action)
        after = as_observation(seen)
        transitions.append(Transition(before, action, float(reward), after, terminated))
        before = as_observation(env.reset()[0]) if terminated or truncated else after
    return transitions


def filled_agent(name: str, transitions: list[Transition], count: int) -> Emuq:
    agent = new_run(agent=name, **SETTINGS).agent
    assert isinstance(agent, Emuq)
    agent.begin_episode(EpisodePlan(1, transitions[0].before.goal, True, np.random.default_rng(0)))
    for number, transition in enumerate(islice(cycle(transitions), count)):
        if number == count - agent.task.max_steps:
            agent.posterior.settle()  # as the refit before this last episode would have
        agent.learn(transition)
    return agent


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def plain_copy(agent: Emuq, transitions: list[Transition]) -> tuple[PlainEmuq, list[Row]]:
    encoding = agent.encoding
    actions = np.array([encoding.action(action) for action in encoding.candidates])
    plain = PlainEmuq(encoding.features.frequencies, actions, agent.config)
    rows = [
        (encoding.state(t.before), encoding.action(t.action), t.reward, encoding.state(t.after), t.terminated)
        for t in transitions
    ]
    for row in rows:
        plain.learn(*row)
    return plain, rows


def fast_step(agent: Emuq, transitions: list[Transition]) -> float:
    agent = copy.deepcopy(agent)
    agent.begin_episode(agent.plan)
    return seconds(lambda: [(agent.act(t.before), agent.learn(t)) for t in transitions]) / len(transitions)


def plain_step(plain: PlainEmuq, rows: list[Row]) -> float:
    plain = copy.deepcopy(plain)
    return seconds(lambda: [(plain.act(row[0]), plain.learn(*row)) for row in rows]) / len(rows)


def fast_refit(agent: Emuq) -> float:
    """From the end of one episode to the start of the next, so that a relabelled Q is solved too."""
    agent = copy.deepcopy(agent)
    agent.memory.reserve()
    return seconds(lambda: (agent.end_episode(), agent.begin_episode(agent.plan)))


def cached_refit(plain: PlainEmuq) -> float:
    """The plain refit with its features computed once: how much of the gain is only that?"""
    plain = copy.deepcopy(plain)

    def refit() -> None:
        options = plain.phi_of_all_actions(np.array([row[2] for row in plain.data]))
        plain.phi_of_all_actions = lambda _: options
        plain.refit()

    return seconds(refit)


def in_turns(timers: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Median seconds. Taking turns exposes every contestant to the same drift in the machine's speed."""
    times = [{name: timer() for name, timer in timers.items()} for _ in range(rounds)]
    return {name: statistics.median(turn[name] for turn in times) for name in timers}


def new_goal_seconds() -> Iterator[float]:
    run, rng = new_run(), np.random.default_rng(0)
    list(rollouts.train(run))
    for _ in range(50):
        plan = EpisodePlan(1, run.agent.task.draw_target(rng), False, rng)
        yield seconds(lambda plan=plan: run.agent.begin_episode(plan))


def node_peak_megabytes() -> float:
    """The peak resident memory of an `emuq_node` that learns from `TRANSITIONS` steps."""
    with tempfile.TemporaryDirectory() as folder:
        given = {"steps": TRANSITIONS, "lockstep": True, "exit_when_done": True, "out": f"{folder}/run"}
        with running_graph(sim_graph(Settings(given)), 19, Path(folder)) as nodes:
            status, peak = Path(f"/proc/{nodes['emuq_node'].pid}/status"), 0
            while nodes["emuq_node"].poll() is None:
                lines = [line for line in status.read_text().splitlines() if line.startswith("VmHWM")]
                peak = max([peak, *(int(line.split()[1]) for line in lines)])
                time.sleep(0.1)
            assert nodes["emuq_node"].returncode == 0
    return peak * 1024 / 1e6


def main() -> None:
    new_parser(__doc__).parse_args()
    source = origin()
    transitions = random_transitions(TRANSITIONS)
    agents = {name: filled_agent(name, transitions, TRANSITIONS) for name in ("emuq-paper", "emuq")}
    plain, rows = plain_copy(agents["emuq-paper"], transitions)
    steps = in_turns(
        {"plain": partial(plain_step, plain, rows[:STEPS])}
        | {name: partial(fast_step, agent, transitions[:STEPS]) for name, agent in agents.items()},
        rounds=21,
    )
    refits = in_turns(
        {"plain": lambda: seconds(copy.deepcopy(plain).refit), "cached": partial(cached_refit, plain)}
        | {name: partial(fast_refit, agent) for name, agent in agents.items()},
        rounds=5,
    )
    sizes = {str(count): filled_agent("emuq", transitions, count) for count in (5_000, 20_000, 50_000)}
    results: dict[str, Any] = {
        "step_seconds": steps,
        "step_speedup": {name: steps["plain"] / steps[name] for name in agents},
        "refit_seconds": refits,
        "refit_speedup": {name: refits["plain"] / refits[name] for name in agents},
        "emuq_refit_seconds_by_transitions": in_turns(
            {n: partial(fast_refit, a) for n, a in sizes.items()}, 5
        ),
    }
    solves = list(new_goal_seconds())
    results["new_goal_seconds"] = {"median": statistics.median(solves), "slowest": max(solves)}
    results["node_peak_megabytes"] = node_peak_megabytes()
    publish_figures("speed", source | results)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
