"""The `gazeprint` command."""

import signal
import sys

from . import _engine


def main() -> None:
    # Python's own handler would wait until the command is done.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_engine.command(["gazeprint", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
