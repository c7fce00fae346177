"""EMU-Q (Morere and Ramos, CoRL 2018), its baselines and its node."""
