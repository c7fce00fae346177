"""Arms in MuJoCo, which move as they are told."""
