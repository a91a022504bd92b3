"""What answers requests: one `Model`, over a local network or a server, with its scheduler and store."""
