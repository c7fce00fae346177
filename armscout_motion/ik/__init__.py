"""Inverse kinematics: the configurations that put the hand at a goal."""
