"""The live page: a running graph in a browser."""
