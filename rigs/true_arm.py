"""What a simulated faulty arm can truly do. It shares no code with the planner that it judges."""

import mujoco
import numpy as np
from scipy.optimize import minimize

from armscout_core.description.model import HAND
from armscout_core.kinematics.poses import HandPose

MAX_DRAWS = 10_000
STARTS = 30  # of the search for the quickest configuration


class TrueArm:
    """The kinematics, contacts and strength of a plant's arm, at any configuration."""

    def __init__(self, plant, is_servoed=False):
        """An arm with servos of its own has its motors' whole torque."""
        self._plant, self._task, self._model = plant, plant.task, plant.model
        self._data, self._hand = mujoco.MjData(plant.model), plant.model.site(HAND).id
        self._linkage, profile = plant.task.links.linkage, plant.task.arm.profile
        self._watched = [plant.model.body(name).id for name in profile.safety.watched_bodies]
        self._driven = driven = self._linkage.driven
        self.is_free = plant.task.law.is_free.copy()
        self.is_free[[int(fault.joint) - 1 for fault in plant.faults if fault.kind == "seized"]] = False
        self.is_continuous = ~plant.model.jnt_limited[driven].astype(bool)
        torques = plant.task.arm.peak_torque if is_servoed else plant.task.law.envelope.max_torque
        self._strength = np.abs(plant.model.actuator_gainprm[: len(driven), 0]) * torques

    def pose(self, angles):
        self._place(angles)
        return HandPose.of_matrix(self._data.site_xpos[self._hand], self._data.site_xmat[self._hand])

    def draw_angles(self, rng):
        """Evenly over the joints' full ranges, among the configurations that the arm can take."""
        here = self._plant.exact_state().position
        for _ in range(MAX_DRAWS):
            angles = rng.uniform(*self._ranges(here))
            if self.can_take(angles):
                return angles
        raise AssertionError("this arm can take no configuration")

    def touches(self, angles):
        self._place(angles)
        mujoco.mj_collision(self._model, self._data)
        return bool(self._data.ncon)

    def can_take(self, angles):
        """Without contact, inside the box, and strong enough to come back."""
        safety, hand = self._task.arm.profile.safety, self.pose(angles).position
        points = np.vstack([hand, self._data.xpos[self._watched]])
        room = np.minimum(points - safety.box_low, safety.box_high - points)
        room[:, 2] = safety.box_high[2] - points[:, 2]
        is_high_enough = hand[2] >= safety.table_height + self._task.definition.least_height
        plant = self._plant
        friction = plant.gears.breakaway(angles) if plant.gears else plant.physics.friction
        is_strong_enough = (np.abs(self._loads(angles)) + friction < self._strength)[self.is_free].all()
        return (
            room.min() >= safety.clearance
            and is_high_enough
            and is_strong_enough
            and not self.touches(angles)
        )

    def can_trace(self, angles, points):
        """Whether small steps from `angles` take the hand through the points, as `can_take` allows."""
        for point in points:
            for _ in range(10):
                miss = point - self.pose(angles).position
                jacobian = self._jacobian(angles) * self.is_free
                angles = angles + jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-3 * np.eye(3), miss)
            low, high = self._ranges(angles)
            is_in_range = ((low <= angles) & (angles <= high))[self.is_free].all()
            if np.linalg.norm(miss) > 0.001 or not (is_in_range and self.can_take(angles)):
                return False
        return True

    def least_seconds(self, start, goal, known, rng):
        """A lower bound on the time from rest at `start` to rest at `goal`, which the angles `known` reach.

        Each joint goes by itself at full torque and top speed, to the quickest end, through any obstacle.
        """
        low, high = self._ranges(start)
        mass = self._task.arm.kinematics.mass_matrix(start).diagonal() + self._plant.physics.rotors
        mass -= self._task.arm.kinematics.model.dof_armature[self._driven]
        friction, top = self._plant.physics.friction, self._task.arm.top_speed
        loads = np.stack([-self._loads(start), self._loads(start)])  # against a turn up, and a turn down
        speeding = np.maximum(self._strength - friction - loads, 1e-3) / mass
        braking = np.maximum(self._strength + friction + loads, 1e-3) / mass
        ramps = (1 / speeding + 1 / braking) / 2  # s² for each rad, so that a peak speed v takes v² · ramps

        def travel(seconds):
            peaks = np.minimum(top, seconds / (2 * ramps))
            return peaks * (seconds - peaks * ramps)

        def seconds_to(angles):
            ways = np.maximum([angles - start, start - angles], 0) * self.is_free
            peaks = np.minimum(top, np.sqrt(ways / ramps))
            return float((ways / np.maximum(peaks, 1e-9) + peaks * ramps).max())

        def angles_of(x):
            return np.where(self.is_free, x[:-1], start)

        def misses(x):
            return self._misses(angles_of(x), goal)

        def room(x):
            up, down = travel(x[-1])
            return np.concatenate([start + up - x[:-1], x[:-1] - start + down])

        known = np.where(self.is_continuous, start + (known - start + np.pi) % (2 * np.pi) - np.pi, known)
        least = seconds_to(known)
        for attempt in range(STARTS):
            seed = known if attempt == 0 else start + rng.random() ** 0.5 * (rng.uniform(low, high) - start)
            found = minimize(
                lambda x: x[-1],
                np.append(seed, seconds_to(seed)),
                jac=lambda x: np.eye(len(x))[-1],
                method="SLSQP",
                bounds=[*zip(low, high + 1e-9, strict=True), (0, 60)],
                constraints=[{"type": "eq", "fun": misses}, {"type": "ineq", "fun": room}],
                options={"maxiter": 25, "ftol": 1e-4},
            )
            hand = self.pose(angles_of(found.x))
            if hand.distance_to(goal) < 0.002 and (hand.angle_to(goal) or 0) < 0.01:
                least = min(least, seconds_to(angles_of(found.x)))
        return least

    def _misses(self, angles, goal):
        """No more of them than there are free joints."""
        self._place(angles)
        misses = self._data.site_xpos[self._hand] - goal.position
        if goal.orientation is None:
            return misses
        turn = np.empty(3)
        mujoco.mju_subQuat(turn, self.pose(angles).orientation, goal.orientation)
        return np.append(misses, turn)[: self.is_free.sum()]

    def _loads(self, angles):
        """N·m on each joint, of a torque bias and of all weight that gravity compensation does not know."""
        physics = self._plant.physics
        self._place(angles)
        mujoco.mj_comPos(self._model, self._data)
        mujoco.mj_passive(self._model, self._data)
        carried = self._data.qfrc_gravcomp[physics.hinges] @ physics.coupling
        return physics.data.qfrc_applied[self._driven] + carried - physics.weight_at(angles)

    def _jacobian(self, angles):
        self._place(angles)
        mujoco.mj_comPos(self._model, self._data)
        jacobian = np.zeros((3, self._model.nv))
        mujoco.mj_jacSite(self._model, self._data, jacobian, None, self._hand)
        return jacobian[:, : len(self._linkage.matrix)] @ self._linkage.matrix

    def _ranges(self, here):
        ends = np.where(
            self.is_continuous, [here - np.pi, here + np.pi], self._model.jnt_range[self._driven].T
        )
        return np.where(self.is_free, ends, here)

    def _place(self, angles):
        hinges = self._linkage.angles(angles)
        self._data.qpos[: len(hinges)] = hinges
        mujoco.mj_kinematics(self._model, self._data)
