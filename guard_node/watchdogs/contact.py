"""Noticing, with no force sensor, that the arm has met something, and backing away from it.

Friction, a payload and a motor's strength are not known. But a torque that has just kept a joint going is
enough for all of them. If the joint then stops although it gets as much, something has stopped it. It has
met something if it can move back, and has seized if it cannot.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS, ArmState
from armscout_core.robot.stillness import MOVING
from armscout_core.safety.law import SafetyLaw

WINDOW = 0.07  # s at least, over which a change of speed is measured
LATENESS = 0.05  # s by which a torque may show late in the joint states
GOING, SLOWING = 0.02, 0.008  # rad/s, clear of a velocity's noise: of a joint that moves, and that slows
MEMORY = 1.0  # s for which a torque that kept a joint going is known to be enough
FASTER = 0.05  # rad/s more, at which viscous friction may ask for more
LOAD_RATE = 1.2  # of what may be missing, by which a payload's torque may grow with each rad
STRAIN_SECONDS = 0.14  # for which a joint that slides along something must gain no speed
STRONGEST = 3.0  # times the model's, that a joint may slow for each N·m that it gets less
# Of a joint's torque limit, that must be missing: on a sound arm, with untold faults, and beside a block.
SOUND_SHARE, FAULTY_SHARE, BLOCK_SHARE = 0.4, 0.6, 0.75
PRESS_SHARE = 0.15  # of the largest, for the hand's way down, on which no block is pushed
HOLDING = 0.1, 0.9  # the closures between which the fingers have something between them
SETTING_DOWN = 2.5  # times as much may then be missing, which takes a blow: that thing may be set down
RETREAT_SPEED, RETREAT_ANGLE, RETREAT_SECONDS = 0.25, 0.015, 0.3  # rad/s, and the most rad and s
GAVE_WAY = 0.004  # rad


@dataclass(frozen=True)
class Retreat:
    """A short motion back from a contact."""

    start: ArmState
    coordinate: int
    back: Array  # (n,): how far that coordinate goes back for each rad of a joint
    velocity: Array  # (n,) rad/s


class ContactWatch:
    """Detects a collision from the torques and the motion, and backs the arm away.

    It watches coordinates: the joints and, beside a block, the hand's height in rad of its lever.
    """

    def __init__(self, law: SafetyLaw, breakaway: Array | None = None) -> None:
        """`breakaway` (n,) N·m is what the check measured."""
        self._law, envelope, count = law, law.envelope, len(law.home)
        self._has_block = envelope.on_contact == "yield"
        share = (
            BLOCK_SHARE if self._has_block else FAULTY_SHARE if envelope.has_untold_faults else SOUND_SHARE
        )
        is_watched = law.is_free & (envelope.on_contact != "ignore")
        self._most_missing = np.where(is_watched, share * envelope.max_torque, np.inf)  # N·m
        self._breakaway = np.full(count, np.inf) if breakaway is None else breakaway
        if self._has_block:
            self._most_missing = np.append(self._most_missing, PRESS_SHARE * envelope.max_torque.max())
            self._breakaway = np.append(self._breakaway, np.inf)
        self._load_rate = LOAD_RATE * np.nan_to_num(self._most_missing, posinf=0)  # N·m per rad
        self._joints = np.eye(count)
        mass = law.arm.kinematics.mass_matrix(law.home)
        scale = np.sqrt(law.response.inertia / mass.diagonal())
        self._mass_scale, self._home_mass = np.outer(scale, scale), mass * np.outer(scale, scale)
        self._history: deque[tuple[ArmState, Array]] = deque()
        # Of each coordinate's last steady motion: its sign and stamp, N·m that were enough, and its rad/s.
        self._direction, self._stamp, self._enough, self._speed = np.zeros((4, len(self._breakaway)))
        self._strain_stamp, self._strain_momentum = np.zeros((2, len(self._breakaway)))  # when one began
        self._approach = np.zeros((len(self._breakaway), count))
        self._is_stuck = np.zeros(len(self._breakaway), dtype=bool)
        self._retreat: Retreat | None = None
        self.forget()

    def request(self, state: ArmState) -> Array | None:
        """N·m that replace any other request, while the arm backs away."""
        if self._retreat is None:
            return None
        return self._law.response.torque_towards(self._retreat.velocity, state)

    def forget(self) -> None:
        """Ends any retreat. Call it when the guard lets go of the arm."""
        self._retreat, self._stamp[:], self._strain_stamp[:] = None, -np.inf, 0
        self._history.clear()

    def take(self, state: ArmState, torque: Array, is_requested: bool, closure: float | None) -> str:
        """`torque` was sent before `state`. Returns why the arm must stop, once it has backed away.

        A torque that nobody requested brakes or holds the arm, and starts no retreat. `closure` is the
        gripper's.
        """
        history = self._history
        if self._retreat:
            return self._judge_retreat(self._retreat, state)
        timeout = self._law.arm.profile.safety.state_timeout
        if not is_requested or (history and not 0 < state.seconds_since(history[-1][0].stamp) <= timeout):
            self.forget()
        history.append((state, torque))
        while len(history) > 1 and state.seconds_since(history[1][0].stamp) >= WINDOW + LATENESS:
            history.popleft()
        if state.seconds_since(history[0][0].stamp) >= WINDOW + LATENESS:
            self._look(state, is_holding=closure is not None and HOLDING[0] < closure < HOLDING[1])
        return ""

    def _look(self, state: ArmState, is_holding: bool) -> None:
        start = next(each for each, _ in reversed(self._history) if state.seconds_since(each.stamp) >= WINDOW)
        motions, forces = self._coordinates(state.position)
        before, now = motions @ start.velocity, motions @ state.velocity
        torques = np.array([torque for _, torque in self._history][1:]) @ forces.T
        acceleration = (state.velocity - start.velocity) / state.seconds_since(start.stamp)
        masses, is_other = forces @ self._home_mass, motions == 0  # (k, n)
        dragged = np.abs(masses * is_other) @ np.abs(acceleration)  # N·m, by the other joints
        slowing = np.maximum(-np.sign(before) * (masses @ acceleration), 0)
        self._remember(state, before, now, (np.sign(before) * torques).max(axis=0) + dragged + slowing)

        is_recent = state.stamp - self._stamp < MEMORY * NANOSECONDS
        direction = np.where(is_recent, self._direction, np.sign(torques[-1]))
        spare = (direction * torques).min(axis=0) - np.where(is_recent, self._enough, self._breakaway)  # N·m
        # Nothing is above the hand, so its height counts only on the way down.
        is_watched = ~self._is_stuck & ((direction < 0) | (np.arange(len(now)) < len(acceleration)))
        momentum = (masses * motions).sum(axis=1) * now
        is_strained = self._is_strained(state, spare - dragged, direction, momentum)
        missing = np.where(is_watched & is_strained, spare, 0)

        is_still = np.maximum(np.abs(before), np.abs(now)) < MOVING
        is_blocked = is_watched & (direction * now < np.maximum(direction * before / 2, MOVING))
        is_blocked &= ~is_still | (spare > self._most_missing)
        if is_blocked.any():
            mass = self._mass_scale * self._law.arm.kinematics.mass_matrix(state.position)
            changes = forces @ mass * acceleration  # N·m that each joint's change of speed took
            # The links' masses are not known well, so half of what other joints did is given as excuse.
            gained = direction * changes.sum(axis=1) + np.abs(changes * is_other).sum(axis=1) / 2
            # One that was moving has lost more speed than its torque explains. One at rest has gained none.
            struck = np.minimum(spare * STRONGEST, spare / STRONGEST) - gained
            lost = np.where(is_still, spare - STRONGEST * np.maximum(gained, 0), struck)
            missing = np.where(is_blocked, np.maximum(lost, missing), missing)

        worst = int((missing / self._most_missing).argmax())
        if missing[worst] > self._most_missing[worst] * (SETTING_DOWN if is_holding else 1):
            back, is_joint = -direction[worst] * motions[worst], worst < len(acceleration)
            came = (
                self._approach[worst] if is_recent[worst] and is_joint else direction[worst] * forces[worst]
            )
            self._retreat = Retreat(state, worst, back, RETREAT_SPEED * np.clip(came / (back @ came), -1, 1))

    def _remember(self, state: ArmState, before: Array, now: Array, enough: Array) -> None:
        """Takes the least torque that has kept each coordinate going, in the motion that is under way."""
        direction, speed = np.sign(before), np.sign(before) * now
        is_steady = (np.abs(before) > GOING) & (speed > np.maximum(np.abs(before) - SLOWING, GOING))
        is_same = (direction == self._direction) & (state.stamp - self._stamp < MEMORY * NANOSECONDS)
        turned = np.abs(now) * state.seconds_since(self._history[-2][0].stamp)
        self._enough += self._load_rate * turned
        is_new = is_steady & (~is_same | (enough < self._enough) | (speed > self._speed + FASTER))
        self._enough[is_new], self._speed[is_new], self._approach[is_new] = (
            enough[is_new],
            speed[is_new],
            state.velocity,
        )
        self._direction[is_steady], self._stamp[is_steady] = direction[is_steady], state.stamp
        self._is_stuck &= ~is_steady

    def _is_strained(self, state: ArmState, spare: Array, direction: Array, momentum: Array) -> Array:
        """Whether each has long had far more torque than was enough, and has hardly gained speed."""
        least_gain = self._most_missing * STRAIN_SECONDS / (2 * STRONGEST)  # N·m·s
        is_over = (spare < self._most_missing) | (direction * (momentum - self._strain_momentum) > least_gain)
        is_over |= self._strain_stamp == 0
        self._strain_stamp[is_over], self._strain_momentum[is_over] = state.stamp, momentum[is_over]
        return np.asarray(state.stamp - self._strain_stamp >= STRAIN_SECONDS * NANOSECONDS)

    def _judge_retreat(self, retreat: Retreat, state: ArmState) -> str:
        gone = retreat.back @ (state.position - retreat.start.position)
        if gone < RETREAT_ANGLE and state.seconds_since(retreat.start.stamp) < RETREAT_SECONDS:
            return ""
        self.forget()
        self._is_stuck[retreat.coordinate] = gone < GAVE_WAY
        if gone < GAVE_WAY or self._has_block:  # the guard cannot tell the block's top from the table
            return ""
        name, angle = (
            self._law.arm.joint_names[retreat.coordinate],
            retreat.start.position[retreat.coordinate],
        )
        return f"contact: {name} met something at {angle:.2f} rad, and the arm has backed away"

    def _coordinates(self, position: Array) -> tuple[Array, Array]:
        """Two (k, n): their speeds from the joints' velocities, and their torques from the joints'."""
        joints = self._joints
        if not self._has_block:
            return joints, joints
        jacobian = self._law.arm.kinematics.watched_points(position)[1][0] * self._law.is_free
        lever, yielding = np.linalg.norm(jacobian[2]) + 1e-6, jacobian / self._law.response.inertia
        # The force at the hand that acts as the torques do. A level push has no share in its upward part.
        upward = np.linalg.solve(yielding @ jacobian.T + 1e-6 * np.eye(3), yielding)[2]
        return np.vstack([joints, jacobian[2] / lever]), np.vstack([joints, upward * lever])
