"""A translation that is only text, in a table or a workbook, laid over the English task."""
