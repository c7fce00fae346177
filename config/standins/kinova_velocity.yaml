# RRL-ALeRT/kinova-ros2 at b28f10b9 in its ordinary mode. It loses all but the last command of each status read.
states: j2n6s300_driver/out/joint_state
commands: j2n6s300_driver/in/joint_velocity
command_type: JointVelocity
controller: kinova_velocity
feedback_rate: 28.57  # with config/drivers/kinova.yaml
blocking_read: 0.0225
joints: [j2n6s300_joint_1, j2n6s300_joint_2, j2n6s300_joint_3, j2n6s300_joint_4, j2n6s300_joint_5, j2n6s300_joint_6]
fingers: [j2n6s300_joint_finger_1, j2n6s300_joint_finger_2, j2n6s300_joint_finger_3,
          j2n6s300_joint_finger_tip_1, j2n6s300_joint_finger_tip_2, j2n6s300_joint_finger_tip_3]
turns: [0, 0, 0, 1, 0, -1]
