"""Our additions to the paper's method: the aligned frame, and hindsight imitation."""
