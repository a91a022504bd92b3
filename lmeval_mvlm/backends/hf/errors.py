"""What can go wrong without ending the run."""


class UnsupportedError(Exception):
    """A path cannot compute what `generate` computes for this model. The message says why."""


class RefusedError(Exception):
    """A request can never be answered. The message says why."""
