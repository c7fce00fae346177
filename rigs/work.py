"""A faulty arm at work behind the guard, in one process and in simulated time, with all the truth about it.

Planning gets as many pieces in each control period as a node would have time for.
"""

import time
from concurrent.futures import Executor, Future
from dataclasses import replace

import numpy as np

from armscout.training.agents import AGENTS
from armscout_core.config.settings import Settings
from armscout_core.control.controller import Controller
from armscout_core.control.node_plan import plan_node
from armscout_core.control.practice_link import PracticeLink
from armscout_core.control.routine import Agenda
from armscout_core.goals.results import Order
from guard_node.guard import Guard
from rigs.true_arm import TrueArm
from sim.plants.fault_list import load_faults
from sim.plants.faulty_plant import FaultyPlant
from sim.plants.hand_sensor import HandSensor

PIECES = 7  # of planning, in one control period


class AtOnce(Executor):
    def submit(self, work):
        future = Future()
        future.set_result(work())
        return future


class WorkCell:
    """Other keywords are the controller's parameters."""

    def __init__(self, faults="none", seed=0, make_plant=FaultyPlant, speed_share=1.0, **parameters):
        own = (
            {} if "checkpoint" in parameters else {"task": "jaco-recover", "sensing": "tracker", "seed": seed}
        )
        plan = plan_node(AGENTS, Settings.given(own | parameters, "{}"))
        self.run, self.events = plan.open(), []
        self.task = task = self.run.arm_task
        self.plant = make_plant(task, task.arm.period_ns, load_faults(faults, task, seed), seed)
        self.truth = TrueArm(self.plant)
        self.guard = Guard(task.cell.work_law.slowed(speed_share))
        self.link = PracticeLink(
            task.arm, lambda _, goal: setattr(self._sensors["reward"], "goal", goal), lockstep=False
        )
        self.link.speed_share = speed_share
        self._sensors = {
            sensing: HandSensor(sensing, task.definition.goal_radius, np.random.default_rng(seed))
            for sensing in ("reward", "tracker")
        }
        options = plan.options
        agenda = Agenda(
            options.learn, autoplay=options.autoplay, practice_link=self.link, same_arm=options.same_arm
        )
        self.controller = Controller(self.run, self.report, agenda, worker=AtOnce())
        self.now, self._applied, self.contacts = 0.0, None, 0
        self.planning_seconds = 0.0  # of the processor's time
        self.watch = lambda: None
        self.signals = [self.run.config.sensing]  # that the cell sends

    def report(self, event, message, **values):
        self.events.append((event, {"message": message} | values))

    def seen(self, name):
        return [values for event, values in self.events if event == name]

    def ready(self):
        self.guard.take_state(self.plant.state(), self.now)
        self.guard.enable()
        assert self.run_for(self.run.config.practice_seconds + 60, lambda: self.controller.is_ready), (
            self.events[-3:]
        )
        return self

    def run_for(self, seconds, until=lambda: False):
        for _ in range(round(seconds / self.task.arm.period)):
            if until():
                break
            self._tick()
        return until()

    def send(self, pose, **options):
        """Returns the list that its result will come into."""
        results = []
        self.controller.set_goal(Order(pose, self.task.arm.base_frame, results.append, **options))
        return results

    def result_of(self, results, seconds=120):
        assert self.run_for(seconds, lambda: results), self.events[-3:]
        return results[0]

    def reach(self, pose, **options):
        return self.result_of(self.send(pose, may_stream=False, **options))

    def preview(self, pose):
        results = []
        self.controller.preview(Order(pose, self.task.arm.base_frame, results.append))
        return self.result_of(results)

    def true_pose(self):
        return self.truth.pose(self.plant.exact_state().position)

    def _tick(self):
        plant, guard = self.plant, self.guard
        state, guard.closure = plant.state(), self.link.closure
        guard.take_state(state, self.now)
        hand = plant.true_hand()
        for sensing in self.signals:
            reading = self._sensors[sensing].read(hand, state.stamp)
            if reading and sensing == "reward":
                self.link.take_reward(reading.stamp, [int(reading.values[0])])
            elif reading:
                self.link.take_view(reading.stamp, self.task.arm.base_frame, reading.values)
        self.link.pulse_seconds = guard.pulses.seconds if guard.pulses else 0.0
        request = self.controller.step(
            replace(state, applied=self._applied), paused=not guard.passes_requests
        )
        guard.take_request(state.stamp, request, self.now)
        self._applied = guard.command(self.now)
        plant.step(np.zeros_like(request) if self._applied is None else self._applied)
        self.now += self.task.arm.period
        self.contacts += plant.data.ncon > 0
        self.watch()
        self._think()

    def _think(self):
        for _ in range(PIECES):
            began = time.process_time()
            if not self.controller.think():
                return
            self.planning_seconds += time.process_time() - began
