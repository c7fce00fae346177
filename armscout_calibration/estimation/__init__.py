"""The posteriors over an arm's geometry and dynamics."""
