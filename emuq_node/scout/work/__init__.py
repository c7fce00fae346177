"""What `scout` does with its corrected model after practice: goals, streams and trajectories, anywhere.

Lengths in this folder's constants are the Jaco's, and are scaled by `Body.size` for another arm. Each piece
of a `Thought` takes a few ms. Only a node imports this folder, because its libraries need Linux.
"""
