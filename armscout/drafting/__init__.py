"""`armscout draft`: a first profile, from a model alone."""
