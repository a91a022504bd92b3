"""Ask a model and store its run."""
