"""The last word on torque: the safety law, the watchdog and the stops."""
