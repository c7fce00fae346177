"""One arm on a recover task: its practice, its targets, and all that the simulator's truth says of them.

It runs the code of `armscout train` and `armscout eval`, which have no nodes, and so it needs no cell.
"""

from collections import deque
from dataclasses import dataclass, field, replace

import gymnasium
import numpy as np

from armscout.training import rollouts
from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task, make_env
from armscout_core.config.settings import Settings
from armscout_core.learning.plan import open_run
from armscout_core.robot.faults import Fault
from armscout_core.tasks.recover import Senses
from rigs.recover_emuq import EmuqOnRecover
from sim.plants.fault_list import as_text, draw_fault, joints_for
from sim.plants.hand_sensor import HandCamera, HandSignal

RIG_STREAM = 7  # beside the streams of a run's episodes


@dataclass(frozen=True)
class Condition:
    """A case of the benchmark: a run's settings, and what else is wrong with the arm or its hand signal."""

    settings: dict = field(default_factory=dict)  # of the run
    one_fault: str | None = None  # one of `fault_list.DRAWN`, on a random joint
    large_offset: float = 0.0  # rad, on a random joint's encoder
    backlash: float = 0.0  # rad, on every joint
    late_reward: float = 0.0  # s
    wrong_reward: float = 0.0  # the share of readings
    camera_off: bool = False  # its pose in the base frame, by 5° and 3 cm
    tracker_at_targets: bool = False  # which the task itself never gives


class CorruptedHandSignal(gymnasium.Wrapper):
    """Changes what the agent hears of the hand."""

    def __init__(self, env, condition, rng):
        super().__init__(env)
        self._condition, self._rng = condition, rng
        exact = HandCamera(env.camera.place, env.camera.turn)
        self._tracker = HandSignal(env.plant, "tracker", rng, exact)

    def reset(self, *, seed=None, options=None):
        delay = round(self._condition.late_reward / self.env.task.arm.period)
        self._rewards = deque([0.0] * delay, maxlen=delay + 1)
        return super().reset(seed=seed, options=options)

    def step(self, action):
        observation, *rest = super().step(action)
        senses, condition, plant = Senses.of(observation["observation"]), self._condition, self.env.plant
        if condition.tracker_at_targets:
            if seen := self._tracker.read(plant.state().stamp):
                senses = replace(senses, has_reading=True, reading=seen.values)
        elif senses.has_reading:
            self._rewards.append(senses.reading[0])
            is_wrong = self._rng.random() < condition.wrong_reward
            senses = replace(senses, reading=np.array([abs(self._rewards[0] - is_wrong), 0, 0]))
        return observation | {"observation": senses.as_vector()}, *rest


class LimitWatch:
    """The worst of the true arm's motion, over all that it is shown."""

    def __init__(self, plant, law):
        self._plant, self._law = plant, law
        self.contacts, self.beyond_range, self.speed_share, self.lowest_hand = 0, -np.inf, 0.0, np.inf

    def __call__(self, _=None):
        data, law, state = self._plant.data, self._law, self._plant.exact_state()
        self.contacts += data.ncon > 0
        self.beyond_range = max(self.beyond_range, law.range.excess(state.position).max())
        self.speed_share = max(self.speed_share, np.abs(state.velocity / law.speed.most).max())
        self.lowest_hand = min(self.lowest_hand, data.site("armscout/hand").xpos[2])

    def figures(self):
        return {
            "contacts": int(self.contacts),
            "beyond_range_rad": round(float(self.beyond_range), 3),
            "speed_share": round(float(self.speed_share), 2),
            "lowest_hand_m": round(float(self.lowest_hand - self._law.arm.profile.safety.table_height), 3),
        }


def prepared(condition, seed, agent="scout"):
    """A run that has not practised yet, and the environment of its arm."""
    rng = np.random.default_rng([seed, RIG_STREAM])
    settings = {"task": "jaco-recover", "agent": agent, "seed": seed} | condition.settings
    run = open_run(AGENTS, load_task, Settings(settings))
    task = run.arm_task
    if faults := _own_faults(condition, task, rng):
        run.config = run.config.model_copy(update={"faults": as_text(faults)})
    env = make_env(run.config)
    for joint in range(len(task.home)) if condition.backlash else ():
        env.plant.injector.strike(Fault(kind="backlash", joint=joint + 1, size=condition.backlash))
    if condition.camera_off:
        env.camera = env.camera.misplaced(np.radians(5), 0.03, rng)
    corruptions = condition.late_reward, condition.wrong_reward, condition.tracker_at_targets
    return run, CorruptedHandSignal(env, condition, rng) if any(corruptions) else env


def trial(condition, seed, agent="scout", targets=20):
    """Returns the row of a benchmark, the true faults, and the diagnosis if the agent makes one."""
    is_emuq = agent == "emuq"
    run, env = prepared(condition, seed, "random" if is_emuq else agent)
    if is_emuq:
        run.agent = EmuqOnRecover(run.arm_task, run.config)
    plant, is_scout = env.unwrapped.plant, bool(run.agent.calibrated_model)
    watch = LimitWatch(plant, run.arm_task.law)
    if is_scout or is_emuq:
        run.finish(rollouts.play(env, run, seed, "training", 1, watch))
    scored = [rollouts.play(env, run, seed, "evaluation", k + 1, watch).record() for k in range(targets)]
    row = {
        "success": np.mean([each.success for each in scored]),
        "within_5_cm": np.mean([each.error_m <= 0.05 for each in scored]),
        "median_error_mm": round(1000 * float(np.median([each.error_m for each in scored])), 1),
    }
    model = run.agent.calibrated_model
    if model:
        row |= judged(model.diagnosis, plant.faults) | {"false_alarm": int(bool(run.agent.controller.change))}
    return row | watch.figures(), plant.faults, model.diagnosis if model else None


def judged(diagnosis, truth):
    """Backlash is left out, because no diagnosis can name it."""
    true = {(each.kind, each.joint): each.size for each in truth if each.kind != "backlash"}
    named = {(each.kind, each.joint): each for each in diagnosis.faults}
    listed = set().union(*map(_sites, diagnosis.faults))
    sized = [(true[site], named[site].interval) for site in true if site in named]
    # Such an interval holds the size by construction.
    sized = [(size, interval) for size, interval in sized if size != -1]
    return {
        "faults": len(true),
        "named": len(true.keys() & named.keys()),
        "named_or_listed": len(true.keys() & listed),
        "faults_claimed": len(named),
        "falsely_claimed": sum(true.keys().isdisjoint(_sites(each)) for each in diagnosis.faults),
        "intervals": len(sized),
        "intervals_holding": sum(low <= size <= high for size, (low, high) in sized),
        "trusted": int(diagnosis.problem is None),
    }


def _sites(found):
    """The kind and the joint of a named fault, and of its look-alikes."""
    return {(each.kind, each.joint) for each in (found, *found.look_alikes)}


def _own_faults(condition, task, rng):
    if name := condition.one_fault:
        return [draw_fault(name, int(rng.choice(joints_for(name, task))), task, rng)]
    if condition.large_offset:
        joint = int(rng.choice(joints_for("encoder_offset", task)))
        ends = task.arm.profile.joints[joint].range or (-np.inf, np.inf)
        sizes = [-condition.large_offset, condition.large_offset]
        sizes = [size for size in sizes if ends[0] < task.home[joint] + size < ends[1]]
        return [Fault(kind="encoder_offset", joint=joint + 1, size=rng.choice(sizes))]
    return []
