"""Naming the faults in a posterior, and judging whether its model can be trusted."""
