"""What `train`, `eval`, `demo` and `check` do, once `armscout.cli` has parsed them."""
