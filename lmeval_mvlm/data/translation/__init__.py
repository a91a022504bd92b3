"""A user's own translation: a workbook of English texts with their translations, and the tasks it gives."""
