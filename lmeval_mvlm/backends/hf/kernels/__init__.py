"""Faster arithmetic for a network's layers, put in place for the length of a run."""
