"""Tables in CSV files: `reader.read_tables`, and its parts."""
