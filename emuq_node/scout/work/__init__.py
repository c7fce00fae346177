"""What `scout` does with its corrected model after practice: goals, streams and trajectories, anywhere.

Lengths in this folder's constants are the Jaco's, and are scaled by `Body.size` for another arm. Each piece
of a `Thought` takes a few ms. It is imported only when it is needed, because OMPL and TOPP-RA need Linux.
"""
