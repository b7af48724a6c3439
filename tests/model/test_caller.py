from human_intervention_mcp.model.caller import Caller, script


def test_callers_in_different_directories_differ(home, monkeypatch):
    here = {Caller("codex"), script()}
    assert here == {Caller("codex"), script()}
    monkeypatch.chdir(home)
    assert here.isdisjoint({Caller("codex"), script()})


def test_the_host_and_client_tell_callers_apart_but_the_shown_name_does_not():
    assert Caller("codex") != Caller("claude-code")
    assert Caller("http", client="a") != Caller("http", client="b")
    assert Caller("codex", name="Reviewer") == Caller("codex", name="Builder")
