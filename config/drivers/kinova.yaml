# Parameters for kinova_arm_driver of RRL-ALeRT/kinova-ros2 at b28f10b9. Not tested on a physical arm.
# Its keys contain a slash, so they must stay flat and quoted: nested, the driver does not find them.
/**:
  ros__parameters:
    kinova_robotType: j2n6s300
    kinova_robotName: j2n6s300
    connection_type: USB

    # Read once, at the start. Each status takes nine blocking reads, and torques and the mode service wait
    # for them. At 0.02 they may never get their turn; above 0.04 the feedback is too slow for the guard.
    status_interval_seconds: 0.035

    # The arm's built-in gravity model. The default, true, needs estimated parameters that nobody has sent.
    "torque_parameters/use_estimated_COM_parameters": false

    # The next two take effect only when you call j2n6s300_driver/in/set_torque_control_parameters.
    # From 0 to 1. At 1, which the driver sets when it starts, the arm's own stop for overspeed is off.
    "torque_parameters/safety_factor": 1.0
    # The mass in kg, and then its centre's x, y and z in m. Write each with a decimal point.
    # payload: [0.5, 0.0, 0.0, 0.05]
