"""From a user's table to items: columns that are named by hand, and layouts that would mislead."""
