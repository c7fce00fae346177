"""A replay's result: its verdict, its report, and the page with its plots."""
