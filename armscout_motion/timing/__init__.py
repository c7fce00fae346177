"""Paths in joint space, and how fast an arm may go along one."""
