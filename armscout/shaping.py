"""LIBERTY's shaping, for a learner of your own. Importing it imports torch."""

from liberty_node.wrapper import LibertyShaping

__all__ = ["LibertyShaping"]
