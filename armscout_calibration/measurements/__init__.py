"""The kinds of evidence about an arm's geometry, one class each."""
