import os
import random
import subprocess
import tracemalloc

import pytest

from human_intervention_mcp.text.screen import COLUMNS, ROWS
from human_intervention_mcp.text.terminal_output import as_shown
from tests.support.agent import eventually
from tests.support.needs import require

LIMIT = 16_000


def link(address, label, end="\x1b\\"):
    return f"\x1b]8;;{address}{end}{label}\x1b]8;;{end}"


@pytest.fixture
def in_tmux(tmp_path):
    require("tmux")

    def tmux(*words):
        command = ["tmux", "-u", "-f", os.devnull, "-S", "tmux.socket", *words]
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "LANG": "C.UTF-8"}
        done = subprocess.run(command, cwd=tmp_path, env=env, check=True, capture_output=True)
        return done.stdout.decode()

    def show(output):
        # The title comes last, so once tmux has it, it has drawn everything.
        (tmp_path / "output").write_bytes(f"{output}\x1b]2;drawn\x07".encode())
        size = ("-x", str(COLUMNS), "-y", str(ROWS))
        pane = tmux("new-session", "-dP", *size, "cat output; exec cat").strip()
        eventually(lambda: "drawn" in tmux("display", "-p", "-t", pane, "#T"), lambda: "no title")
        lines = tmux("capture-pane", "-p", "-J", "-S", "-", "-t", pane).split("\n")
        return "\n".join(line.rstrip(" ") for line in lines).rstrip("\n")

    yield show
    tmux("kill-server")


@pytest.mark.parametrize(
    "output",
    [
        "a\r\nb\r\n",
        "downloading\r50%\r100%\ndone\r",
        "Enter\x1b[1Cthe\x1b[1Ccode",
        "a: wait\nb: wait\nc: wait\n\x1b[3A\x1b[2Ka: ok\r\x1b[3B\x1b[1A\x1b[2Kc: ok\r\x1b[1Bend",
        "spin |\b/\b-\x1b]0;title\x07\x1b[?25l",
        "name\tsize\r\n日本語\t12\ne\u0301\t3\rE",
        "日本語です\rab\x1b[7Gxy",
        "x" * 600 + "\r\nnext",
        "x" * (COLUMNS - 1) + "日本\r\n",
        "line\n" * 100 + "\x1b[5;3Hhere\x1b[999;999H\x1b[3D!",
        "old\n\x1b[H\x1b[2Jnew",
        "old\n\x1b[H\x1b[2J\x1b[3Jnew",
        "before\n\x1b[?1049hpager\x1b[?1049lafter",
        f"\x1b7\x1b[1;{ROWS - 1}r\x1b8" + f"unpack\n\x1b7\x1b[{ROWS};0f50%\x1b8" * 70,
    ],
    ids=lambda output: ascii(output[:20]),
)
def test_output_is_shown_as_tmux_shows_it(in_tmux, output):
    assert as_shown(output, LIMIT) == in_tmux(output)


def test_random_moving_and_erasing_is_shown_as_tmux_shows_it(in_tmux):
    chance = random.Random(1)
    pieces = ["one", "two words", "0123456789", "\r\n"] * 6 + [*"\r\b\t\n", "\x1b7", "\x1b8"]
    pieces += [f"\x1b[{count}{command}" for count in ("", 2) for command in "ABCDEFGHKLMPX@d"]
    pieces += ["\x1b[1K", "\x1b[1J", "\x1b[4;9H", "\x1b[3G\x1b[J", "\x1bM"]
    for _ in range(40):
        output = "\r" + "".join(chance.choices(pieces, k=40))
        assert as_shown(output, LIMIT) == in_tmux(output), repr(output)


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ("plain\ttext\n", "plain\ttext"),
        ("\x1b[1m\x1b[31ma\x1b[22mb\x1b[mc", "\x1b[1;31ma\x1b[0m\x1b[31mb\x1b[0mc"),
        ("\x1b[31mab\r\x1b[0mx", "x\x1b[31mb\x1b[0m"),
        ("\x1b[38:2::1:0:4ma", "\x1b[38;2;1;0;4ma\x1b[0m"),
        (
            link("https://a.invalid/?a;b", "Sign in") + "!",
            "Sign in <https://a.invalid/?a;b>!",
        ),
        (link("https://a.invalid", "https://a.invalid", "\x07"), "https://a.invalid"),
        (link("https://a.invalid", "登录") + "\x1b[6Gnow", "登录 <https://a.invalid> now"),
        ("\x1b]8;id=1;https://a.invalid\x07open", "open <https://a.invalid>"),
        (link("https://a.invalid", "old") + "\r\x1b[Knew", "new"),
    ],
)
def test_colours_and_the_addresses_of_links_are_kept(output, shown):
    assert as_shown(output, LIMIT) == shown


@pytest.mark.parametrize("length", [100, 1_000_000])
def test_long_output_keeps_both_ends_and_counts_what_is_cut(length):
    output = "ab" + "-" * length + "the end."
    assert as_shown(output, 10) == f"ab\n[… {length:,} characters cut …]\nthe end."


def test_colour_codes_do_not_count_towards_the_limit():
    assert as_shown("\x1b[31mred\x1b[0m", 3) == "\x1b[31mred\x1b[0m"


@pytest.mark.parametrize("piece", ["\n", "\x1b[999999999B\x1b[999999999Cx\n"], ids=ascii)
def test_memory_stays_in_proportion(piece):
    output = "\r" + piece * (5_000_000 // len(piece)) + "the end"
    tracemalloc.start()
    shown = as_shown(output, LIMIT)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert shown.endswith("the end")
    assert peak < 50_000_000
