"""Translating a benchmark: the checks of a translation, its workbook, and asking a model for it."""
