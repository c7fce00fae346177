"""What a cell tells a practising controller about the true hand. One camera gives every signal."""

from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from armscout_core.arrays import Array
from armscout_core.config.run_config import Sensing
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.joints import NANOSECONDS, HandReading

from .plant import Plant

NOISE_STREAM, CAMERA_STREAM = 8, 10  # beside the streams of a run's episodes
CAMERA_FRAME = "camera_optical_frame"
TRACKER_PERIOD = NANOSECONDS // 10
TRACKER_NOISE = 0.003  # m, the standard deviation on each axis
DISTANCE, ELEVATION = (1.0, 1.5), (0.2, 0.9)  # m from a Jaco's hand at home, and rad above it
MARKER_DISTANCE = 0.03, 0.08  # m from a Jaco's hand, for `sensing: marker`
TURN_NOISE = np.radians(1)  # of a marker's orientation, on each axis

# The camera of a rough arm:
POSE_ERROR = np.radians(1), 0.005  # about the base's origin, and m
SCALE_ERROR = 0.005  # at most
DELAY = 0.02, 0.06  # s by which its stamps are late
MARKER_ERROR = 0.002  # m
DEPTH_NOISE = 3.0  # times the noise across the line of sight
DISTORTION, WAVES, WAVELENGTH = 0.001, 4, (0.5, 1.2)  # m as a root mean square, in so many waves of m
STRAY_SHARE, STRAY_SIZE = 0.01, 0.05  # of the readings, and m on each axis
FLIP_SHARE = 0.02  # of a marker's orientations, which are those of its mirror image


@dataclass(frozen=True)
class HandCamera:
    """A camera that looks along its own z axis at a marker on the hand."""

    place: Array  # (3,) m in the base frame
    turn: Rotation
    marker: Array = field(default_factory=lambda: np.zeros(3))  # m in the hand's frame
    marker_turn: Rotation = field(default_factory=Rotation.identity)
    # From the base frame to where the cell's owner believes that it is.
    error_turn: Array = field(default_factory=lambda: np.eye(3))
    error_shift: Array = field(default_factory=lambda: np.zeros(3))
    scale: float = 1.0
    delay: float = 0.0  # s
    waves: Array = field(default_factory=lambda: np.zeros((0, 7)))  # rad/m (3,), phase, and m (3,)
    is_rough: bool = False

    @classmethod
    def of(cls, plant: Plant, sensing: Sensing) -> "HandCamera":
        """The arm's seed fixes it."""
        rng, size = (
            np.random.default_rng([plant.seed, CAMERA_STREAM]),
            plant.task.definition.goal_radius / 0.05,
        )
        azimuth, elevation = rng.uniform(0, 2 * np.pi), rng.uniform(*ELEVATION)
        turn = Rotation.from_euler("xz", [-np.pi / 2 - elevation, azimuth])
        camera = cls(plant.task.start - turn.apply([0, 0, size * rng.uniform(*DISTANCE)]), turn)
        marker = size * rng.uniform(*MARKER_DISTANCE) * _direction(rng)
        marker_turn = Rotation.from_quat(rng.standard_normal(4))
        camera = camera.roughened(rng) if plant.is_rough else camera
        return replace(camera, marker=marker, marker_turn=marker_turn) if sensing == "marker" else camera

    def roughened(self, rng: np.random.Generator) -> "HandCamera":
        waves = [
            [
                *(2 * np.pi / rng.uniform(*WAVELENGTH) * _direction(rng)),
                rng.uniform(0, 2 * np.pi),
                *(DISTORTION * np.sqrt(2 / WAVES) * _direction(rng)),
            ]
            for _ in range(WAVES)
        ]
        return replace(
            self.misplaced(*POSE_ERROR, rng),
            marker=MARKER_ERROR * _direction(rng),
            scale=1 + rng.uniform(-SCALE_ERROR, SCALE_ERROR),
            delay=rng.uniform(*DELAY),
            waves=np.array(waves),
            is_rough=True,
        )

    def misplaced(self, angle: float, distance: float, rng: np.random.Generator) -> "HandCamera":
        """Its stated pose is off by so many rad and m."""
        turn = Rotation.from_rotvec(angle * _direction(rng)).as_matrix()
        return replace(self, error_turn=turn, error_shift=distance * _direction(rng))

    def sight(self, marker: Array) -> Array:
        """m (3,) from the camera to the true `marker`, as it measures that on average."""
        bulge = np.sin(self.waves[:, :3] @ marker + self.waves[:, 3]) @ self.waves[:, 4:]
        return np.asarray(self.scale * (marker + bulge - self.place))

    def noise(self, sight: Array, rng: np.random.Generator) -> Array:
        noise = rng.normal(0, TRACKER_NOISE, 3)
        if not self.is_rough:
            return noise
        if rng.random() < STRAY_SHARE:
            return noise * STRAY_SIZE / TRACKER_NOISE
        along = sight * (sight @ noise) / (sight @ sight)
        return np.asarray((noise + (DEPTH_NOISE - 1) * along) * np.sqrt(3 / (2 + DEPTH_NOISE**2)))

    def in_stated_base(self, sight: Array) -> Array:
        return np.asarray(self.error_turn @ (self.place + sight) + self.error_shift)


class HandSignal:
    """The goal-only reward on every control period, or a camera's view ten times a second."""

    def __init__(
        self,
        plant: Plant,
        sensing: Sensing,
        rng: np.random.Generator | None = None,
        camera: HandCamera | None = None,
    ) -> None:
        """`rng` gives the noise. Without that or a `camera`, the arm's seed gives them."""
        self._plant, self._sensing = plant, sensing
        self._rng = rng or np.random.default_rng([plant.seed, NOISE_STREAM])
        self.camera = camera or HandCamera.of(plant, sensing)
        self._past: deque[tuple[int, HandPose]] = deque()  # as far back as the camera's delay
        self._next_view = 0
        self.goal: Array | None = None  # the controller's last practice goal

    def read(self, stamp: int) -> HandReading | None:
        """Once for each joint state. None between a tracker's views, and always in a cell without one."""
        if self._sensing == "touch":
            return None
        camera, shown = self.camera, stamp - round(self.camera.delay * NANOSECONDS)
        self._past.append((stamp, self._plant.true_pose()))
        while len(self._past) > 1 and self._past[1][0] <= shown:
            self._past.popleft()
        if self._sensing != "reward" and stamp < self._next_view:
            return None
        self._next_view = max(self._next_view + TRACKER_PERIOD, stamp + TRACKER_PERIOD // 2)
        sight = camera.sight(self._marker_at(shown))
        if camera.is_rough or self._sensing != "reward":
            sight = sight + camera.noise(sight, self._rng)
        if self._sensing == "marker":
            return HandReading(stamp, camera.turn.apply(sight, inverse=True), is_in_base=False)
        hand, radius = camera.in_stated_base(sight), self._plant.task.definition.goal_radius
        if self._sensing == "tracker":
            return HandReading(stamp, hand)
        is_at_goal = self.goal is not None and np.linalg.norm(hand - self.goal) <= radius
        return HandReading(stamp, np.array([float(is_at_goal), 0.0, 0.0]))

    def marker_pose(self, reading: HandReading) -> HandPose:
        """The last reading of a marker, with its orientation in the camera's frame."""
        camera, hand = self.camera, Rotation.from_matrix(self._past[0][1].turn)
        noise = Rotation.from_rotvec(self._rng.normal(0, TURN_NOISE, 3))
        turn = (noise * camera.turn.inv() * hand * camera.marker_turn).as_matrix()
        if camera.is_rough and self._rng.random() < FLIP_SHARE:
            mirror = np.diag([1, 1, -1])
            turn = mirror @ turn @ mirror
        return HandPose.of_matrix(reading.values, turn)

    def _marker_at(self, stamp: int) -> Array:
        """Between the two oldest poses."""
        (first, before), (second, after) = self._past[0], self._past[min(1, len(self._past) - 1)]
        start, end = (pose.position + pose.turn @ self.camera.marker for pose in (before, after))
        return np.asarray(start + max(stamp - first, 0) / max(second - first, 1) * (end - start))


def _direction(rng: np.random.Generator) -> Array:
    vector = rng.standard_normal(3)
    return np.asarray(vector / np.linalg.norm(vector))
