"""Writes the pages of results from the stored rows. Run it with `make docs`. It measures nothing.

Each page is a Jinja template in templates/. There, `rows`, `sweep` and `figures` read what is stored, and a
column prints as its mean ± standard deviation. `{% check CONDITION %}` stands before each verdict, and
stops the page if the rows do not bear it out. A section that reads rows gets a line with their source.
"""
