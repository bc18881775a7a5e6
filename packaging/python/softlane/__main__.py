"""Becomes the `softlane` command."""

import os
import signal
import sys

from softlane import command_path


def main() -> None:
    # Python ignores these, which a program under `softlane exec` would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command_path(), ["softlane", *sys.argv[1:]])


if __name__ == "__main__":
    main()
