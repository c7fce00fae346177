"""Moving an arm by a `CalibratedModel`, however that was learned. Start at `server.MotionServer`.

A configuration is the joints' angles (n,) in rad, and a pose is the hand's. Lengths in this package's
constants are the Jaco's, and are multiplied by `RecoverTask.scale` for another arm.
"""
