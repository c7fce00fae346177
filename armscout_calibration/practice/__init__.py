"""Taking measurements on a live arm, and testing a finished model against them."""
