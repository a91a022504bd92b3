"""The fast path: many replies at once, with each image encoded once."""
