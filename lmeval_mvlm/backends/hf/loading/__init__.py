"""From a folder or a hub id to a network and its processor."""
