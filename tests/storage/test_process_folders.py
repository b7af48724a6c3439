"""Telling a running process from a killed one, while others are asking the same."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

from filelock import FileLock

from human_intervention_mcp.storage import history, process_folders, records, state
from tests.support.agent import PATIENCE
from tests.support.samples import saved


def test_a_killed_process_does_not_look_alive_while_another_sweeps_it(monkeypatch):
    """If it did, the draft that it left would not return to the agent that asks again."""
    saved(state.state_folder() / "servers/killed/one.if-killed", "{}")
    is_sweeping, has_met_a_lock = threading.Event(), threading.Event()
    try_lock = FileLock._acquire

    def note_a_held_lock(lock):
        try_lock(lock)
        if not lock.is_locked:
            has_met_a_lock.set()

    def append_slowly(entry):
        is_sweeping.set()
        assert has_met_a_lock.wait(PATIENCE)

    monkeypatch.setattr(FileLock, "_acquire", note_a_held_lock)
    monkeypatch.setattr(history, "append", append_slowly)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(process_folders.live_folders)
        assert is_sweeping.wait(PATIENCE)
        assert (process_folders.live_folders(), first.result()) == ([], [])


def test_a_sweep_that_is_stuck_hides_no_running_process():
    own = process_folders.own_folder()
    with state.lock_for(state.state_folder() / "servers"):
        assert process_folders.live_folders() == [own]


def test_a_process_that_ends_during_a_listing_hides_no_other_request(monkeypatch, tmp_path):
    saved(process_folders.own_folder() / "open.json", {"id": "open"})
    ending = state.private_folder(state.state_folder() / "servers/ending")
    scan = os.scandir

    def scan_once_it_has_gone(path):
        if str(path) == str(ending):
            ending.rename(tmp_path / "gone")
        return scan(path)

    monkeypatch.setattr(os, "scandir", scan_once_it_has_gone)
    with state.lock_for(ending):
        assert [request.id for request in records.pending()] == ["open"]
    assert (tmp_path / "gone").exists()
