"""How a result is shown: as a `Report` in the terminal, and as files that never replace a user's own."""
