"""Collision-free paths between joint angles."""
