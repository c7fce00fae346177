"""Sweeps over agents, tasks and seeds, and their reports."""
