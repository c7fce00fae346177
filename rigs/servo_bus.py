"""An SO-101's six Feetech servos behind a pseudo-terminal, which LeRobot opens as it would a serial port."""

import json
import os
import select
import threading
import tty

MOTORS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
# The homing offset and the two ends of each, in ticks
SETTINGS = [
    (-1200, 760, 3310),
    (2030, 900, 3203),
    (35, 870, 3075),
    (-2040, 820, 3107),
    (640, 0, 4095),
    (5, 2030, 3514),
]
CALIBRATION = {
    motor: {"id": number, "drive_mode": 0, "homing_offset": homing, "range_min": low, "range_max": high}
    for number, (motor, (homing, low, high)) in enumerate(zip(MOTORS, SETTINGS, strict=True), 1)
}
PING, READ, WRITE, SYNC_READ, SYNC_WRITE = 1, 2, 3, 0x82, 0x83
MODEL, LOW, HIGH, STIFFNESS, HOMING, TORQUE, GOAL, PRESENT = 3, 9, 11, 21, 31, 40, 42, 56  # addresses
STS3215, SIGN = 777, 1 << 11


def write_calibration(path, calibration=CALIBRATION):
    path.write_text(json.dumps(calibration, indent=4))
    return path


class Servo:
    """With its torque on, it is at its goal at once. Its first goal is a stale one."""

    def __init__(self, homing, low, high, ticks, has_torque):
        self.memory, self.writes = bytearray(256), []
        self.shaft = (ticks + homing) % 4096  # what the encoder itself reads
        homing = SIGN - homing if homing < 0 else homing
        goal = ticks if has_torque else low
        for address, value in {MODEL: STS3215, LOW: low, HIGH: high, HOMING: homing, GOAL: goal}.items():
            self.memory[address : address + 2] = value.to_bytes(2, "little")
        self.memory[TORQUE] = has_torque

    def word(self, address):
        return int.from_bytes(self.memory[address : address + 2], "little")

    @property
    def homing(self):
        stored = self.word(HOMING)
        return SIGN - stored if stored & SIGN else stored

    @property
    def ticks(self):
        return (self.shaft - self.homing) % 4096

    def read(self, address, length):
        self.memory[PRESENT : PRESENT + 2] = self.ticks.to_bytes(2, "little")
        return bytes(self.memory[address : address + length])

    def write(self, address, data):
        self.writes.append((address, int.from_bytes(data, "little")))
        self.memory[address : address + len(data)] = data
        if self.memory[TORQUE]:
            self.shaft = (self.word(GOAL) + self.homing) % 4096


class ServoBus:
    """Answers at `port` until it is closed, unless it `is_silent`."""

    def __init__(self, ticks, has_torque=False):
        self.servos = [Servo(*own, at, has_torque) for own, at in zip(SETTINGS, ticks, strict=True)]
        self.is_silent = self._is_closed = False
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.port = os.ttyname(self._slave)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def ticks(self):
        return [servo.ticks for servo in self.servos]

    def written(self, address):
        return [value for servo in self.servos for at, value in servo.writes if at == address]

    def close(self):
        self._is_closed = True
        self._thread.join()
        os.close(self._master)
        os.close(self._slave)

    def _serve(self):
        """A packet is FF FF, an id, a length, an instruction, its data and a checksum."""
        heard = b""
        while not self._is_closed:
            if select.select([self._master], [], [], 0.02)[0]:
                heard += os.read(self._master, 4096)
            while len(heard) > 3 and len(heard) >= (end := heard[3] + 4):
                packet, heard = heard[:end], heard[end:]
                if not self.is_silent:
                    os.write(self._master, self._answer(packet[2], packet[4], packet[5:-1]))

    def _answer(self, number, instruction, data):
        if instruction == SYNC_READ:
            return b"".join(_status(each, self.servos[each - 1].read(*data[:2])) for each in data[2:])
        if instruction == SYNC_WRITE:
            for start in range(2, len(data), data[1] + 1):
                self.servos[data[start] - 1].write(data[0], data[start + 1 : start + 1 + data[1]])
            return b""
        if instruction == WRITE:
            self.servos[number - 1].write(data[0], data[1:])
        return _status(number, self.servos[number - 1].read(*data) if instruction == READ else b"")


def _status(number, data):
    body = bytes([number, len(data) + 2, 0, *data])
    return b"\xff\xff" + body + bytes([~sum(body) & 0xFF])
