"""Moving an arm by a `CalibratedModel`, however that was learned.

Lengths in this package's constants are the Jaco's, and are scaled for another arm.
"""
