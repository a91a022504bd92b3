"""Run a command, and end it with all its children once standard input closes.

The system closes that pipe however the process at its other end dies, even by SIGKILL. This file is run as a
script, so it imports nothing of the package.
"""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

_GRACE_SECONDS = 10


def main() -> int:
    signals = []  # not an `Event`, whose lock the handler could find held by the code that it interrupts
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, start_new_session=True)
    while child.poll() is None and not signals and not select.select([sys.stdin], [], [], 0.1)[0]:
        pass
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(child.pid, signal.SIGTERM)
        child.wait(_GRACE_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    return child.wait()


if __name__ == "__main__":
    sys.exit(main())
