"""The report of a calibration: in words, as a page, and as a table of residuals."""
