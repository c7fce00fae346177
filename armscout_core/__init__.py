"""What every node and command shares. Each folder imports only those above it in this list.

config     settings from files, flags and ROS parameters
robot      an arm, its damage, and its joint states
safety     the law that limits every torque
tasks      observations, actions, targets and rewards
learning   agents, episodes, runs and checkpoints
control    what a controller node decides
ros        the nodes' base, and their messages
"""
