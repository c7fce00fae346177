"""A robot as its files describe it: the profile, the MJCF or URDF model, and the driver."""
