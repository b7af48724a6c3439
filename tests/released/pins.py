"""Compare today's behaviour with samples of release 0.1.0 (commit 3ac4cdc).

The samples were recorded from that commit, and are never recorded again: a test that fails here
has found a break. These tests import only released names, so that any module may move.
"""

import json
import re
from pathlib import Path

SAMPLES = Path(__file__).with_name("samples")
ADVICE = "<advice>"  # in a sample: our own sentences to the agent, which may be reworded
# What differs from run to run, and the word that stands for it in a sample.
_VARYING = {
    r"http://127\.0\.0\.1:\d+[\w/-]*": "<url>",
    r"\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)": "<time>",
    r"\b(q_)?[0-9a-f]{8,32}\b": "<id>",
}


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def steady(value):
    """Replace the addresses, times, ids and working directory in a JSON value."""
    text = json.dumps(value).replace(json.dumps(str(Path.cwd()))[1:-1], "<directory>")
    for pattern, word in _VARYING.items():
        text = re.sub(pattern, word, text)
    return json.loads(text)


def differences(released, now, place="$"):
    """Yield what is lost or changed. An object may gain keys."""
    if isinstance(released, dict) and isinstance(now, dict):
        for key, value in released.items():
            if key in now:
                yield from differences(value, now[key], f"{place}.{key}")
            else:
                yield f"{place}.{key} is gone"
    elif isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        for index, pair in enumerate(zip(released, now, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif released == ADVICE:
        if not (now and isinstance(now, str)):
            yield f"{place} has no advice"
    elif released != now or isinstance(released, bool) != isinstance(now, bool):
        yield f"{place} was {released!r}, and is {now!r}"


def assert_kept(file, name, now):
    """Check a value against the one that the sample file holds under `name`."""
    found = list(differences(json.loads(sample(file))[name], steady(now)))
    assert not found, "\n".join(found)
