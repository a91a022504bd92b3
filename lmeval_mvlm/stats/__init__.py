"""Scores and differences with intervals that treat the image as the unit of chance."""
