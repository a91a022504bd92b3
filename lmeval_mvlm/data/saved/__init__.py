"""Replies that another tool saved, as the items of a task."""
