format_version: 2
mass: 0.968
delay: 0.0
joints:
  pan: {inertia: 0.1298, friction: 0.1802, damping: 0.5258, gain: 1.0}
  shoulder: {inertia: 0.1663, friction: 0.1984, damping: 0.469, gain: 0.9987}
