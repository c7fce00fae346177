"""A simulated arm behind a real driver's topics and faults, for rehearsals and tests."""
