"""When the guard may drive: by itself for the simulator, and only after a passed check for an arm."""
