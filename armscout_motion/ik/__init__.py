"""Inverse kinematics: the joint angles that put the hand at a goal."""
