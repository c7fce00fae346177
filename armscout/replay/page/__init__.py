"""The report's page: its template, its script and its plots."""
