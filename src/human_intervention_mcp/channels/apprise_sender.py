"""A program that sends one message through Apprise. As a process, it can be killed if it hangs."""

import json
import os
import sys


def main() -> int:
    from apprise import Apprise, NotifyFormat

    order = json.load(sys.stdin)
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    os.environ["no_proxy"] = f"localhost,127.0.0.1,::1,{exempt}"
    targets = Apprise()
    are_valid = [targets.add(url) for url in order["urls"]]
    sent = targets.notify(order["body"], order["title"], body_format=NotifyFormat.TEXT)
    return 0 if sent and all(are_valid) else 1


if __name__ == "__main__":
    sys.exit(main())
