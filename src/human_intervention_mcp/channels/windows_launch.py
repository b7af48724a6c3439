"""A program that starts a launcher on Windows, and passes on its status if it exits in time.

A host may end its server with `taskkill /T`, which follows each process to its children. Once this
one has exited, that no longer leads to the person's browser.
"""

import subprocess
import sys


def main(seconds: str, *command: str) -> int:
    try:
        return subprocess.Popen(command).wait(float(seconds))
    except subprocess.TimeoutExpired:
        return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
