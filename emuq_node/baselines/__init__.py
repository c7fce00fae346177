"""What EMU-Q is compared with: RFF-Q, DORA, and a Jacobian controller that learns nothing."""
