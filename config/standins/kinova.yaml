# RRL-ALeRT/kinova-ros2 at b28f10b9. The real driver starts at 10 Hz, which the check refuses.
states: j2n6s300_driver/out/joint_state
commands: j2n6s300_driver/in/joint_torque
command_type: JointTorque
mode_service: j2n6s300_driver/in/set_torque_control_mode
command_timeout: 0.25
feedback_rate: 28.57  # with config/drivers/kinova.yaml
blocking_read: 0.0225  # nine reads over USB. 2.5 ms each fits the 40 to 60 Hz that its users reach at best.
joints: [j2n6s300_joint_1, j2n6s300_joint_2, j2n6s300_joint_3, j2n6s300_joint_4, j2n6s300_joint_5, j2n6s300_joint_6]
fingers: [j2n6s300_joint_finger_1, j2n6s300_joint_finger_2, j2n6s300_joint_finger_3,
          j2n6s300_joint_finger_tip_1, j2n6s300_joint_finger_tip_2, j2n6s300_joint_finger_tip_3]
turns: [0, 0, 0, 1, 0, -1]
