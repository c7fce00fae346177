format_version: 1
mass: 0.991
delay: 0.0225
joints:
  j2n6s300_joint_1: {inertia: 4.001, friction: 2.248, damping: 0.1166, gain: 1.0}
  j2n6s300_joint_2: {inertia: 3.341, friction: 1.689, damping: 0.0, gain: 0.9964}
  j2n6s300_joint_3: {inertia: 9.449, friction: 3.419, damping: 0.0, gain: 1.0}
  j2n6s300_joint_4: {inertia: 2.146, friction: 0.8339, damping: 0.0377, gain: 1.0}
  j2n6s300_joint_5: {inertia: 2.134, friction: 0.8156, damping: 0.005404, gain: 1.0}
  j2n6s300_joint_6: {inertia: 2.309, friction: 1.025, damping: 0.05836, gain: 1.0}
