"""Finding the table, and boxes at known places, with the hand."""
