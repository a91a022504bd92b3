"""The error of a run that was asked for rightly, but could not go on."""

from .contract import Request


class RunError(RuntimeError):
    """A server or another process has failed. Nothing is scored, and the replies so far stay stored."""

    def __init__(self, message: str, *, resumable: bool = True) -> None:
        super().__init__(message)
        self.resumable = resumable


class UnansweredError(RunError):
    """The failure is of certain requests, whose rows the user should be told."""

    def __init__(self, message: str, requests: list[Request]) -> None:
        super().__init__(message)
        self.requests = requests
