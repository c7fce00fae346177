"""The schemas of all that users set, and the reading of their files."""
