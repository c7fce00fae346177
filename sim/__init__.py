"""MuJoCo plants, Gymnasium environments and the simulator node."""
