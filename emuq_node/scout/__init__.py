"""`scout`, which is ours and not the paper's: EMU-Q's principle, applied to a model of the arm itself.

docs/reference/method-scout.md describes it. Work that takes longer than a control period is a generator,
which the agent advances by one piece for each joint state.
"""
