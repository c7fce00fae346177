"""What the guard does differently for each kind of setpoint that a driver may take."""
