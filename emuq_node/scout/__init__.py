"""`scout`, which is ours and not the paper's: EMU-Q's principle, applied to a model of the arm itself.

docs/reference/method-scout.md describes it. It joins `armscout_calibration` to `armscout_motion`.
"""
