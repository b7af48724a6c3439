import pytest


@pytest.mark.parametrize(
    ("limit", "verdict", "status"), [(930, "ok", 0), (929, "warn", 0), (900, "fail", 1)]
)
def test_the_margin(cli, limit, verdict, status):
    ran = cli("doctor", "--browser-command", "true", "--mcp-timeout-sec", limit)
    assert ran.status == status
    assert f"{verdict:<5} timeout" in ran.out
    assert ("Raise the host's tool timeout to 960 s" in ran.out) == (verdict != "ok")


def test_a_missing_launcher_fails_with_its_fix(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    ran = cli("doctor")
    assert ran.status == 1
    assert "fix: Set browser.command or $BROWSER" in ran.out


def test_a_bad_config_is_a_failed_check(cli):
    ran = cli("doctor", "--response-timeout-seconds", "15m")
    assert ran.status == 1
    assert "fail  config: --response-timeout-seconds" in ran.out
