"""Where an arm's links, shapes and hand are at given joint angles."""
