"""Whether anyone still reads what a hook prints."""

import os
import socket

import pytest

from human_intervention_mcp.hooks.pipes import has_lost_reader


def test_a_pipe_loses_its_reader():
    reading, writing = os.pipe()
    assert not has_lost_reader(writing)
    os.close(reading)
    assert has_lost_reader(writing)
    os.close(writing)


@pytest.mark.needs("posix")
def test_a_socket_that_the_host_only_reads_has_a_reader():
    """Bun, which Claude Code and OpenCode run on, has given its children such a socket."""
    hosts, ours = socket.socketpair()
    with ours:
        with hosts:
            hosts.shutdown(socket.SHUT_WR)
            assert not has_lost_reader(ours.fileno())
        assert has_lost_reader(ours.fileno())


@pytest.mark.parametrize("path", [os.devnull, "printed.txt"])
def test_a_file_is_not_taken_for_a_lost_reader(path):
    with open(path, "wb") as file:
        assert not has_lost_reader(file.fileno())
