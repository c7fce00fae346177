"""What every node and command shares. Each folder imports only those above it in this list.

config       settings from files, flags and ROS parameters
description  a robot's profile and model files
kinematics   where its links and its hand are
robot        an arm, its damage and calibration, its joint states and commands
safety       the law that limits every command
tasks        observations, actions, targets and rewards
learning     agents, episodes, runs and checkpoints
goals        goals and their results
control      what a controller decides
wiring       how a controller node's objects are built and joined
ros          the nodes' base, and their messages
"""
