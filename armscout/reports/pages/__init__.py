"""What the reports in HTML share: their frame, their script and their charts."""
