from pathlib import Path

import pytest

from human_intervention_mcp.cli.config import starter_text
from human_intervention_mcp.config.layers import default_path, load
from human_intervention_mcp.config.settings import KEYS, Settings
from human_intervention_mcp.errors import ConfigError
from tests.support.agent import process

TIMEOUT = "HUMAN_INTERVENTION_MCP_RESPONSE_TIMEOUT_SECONDS"


def saved(content):
    path = Path("config.toml").absolute()
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return {"config": str(path)}


def timeout(flags, env):
    return load(flags, env).settings.server.response_timeout_seconds


def test_flag_beats_variable_beats_file_beats_default():
    file = saved("[server]\nresponse_timeout_seconds = 30")
    assert timeout({}, {}) == 900
    assert timeout(file, {}) == 30
    assert timeout(file, {TIMEOUT: "1"}) == 1
    assert timeout(file | {"server.response_timeout_seconds": "5"}, {TIMEOUT: "1"}) == 5


@pytest.mark.needs("posix")
def test_the_file_is_found_by_variable_or_in_the_config_folder(home):
    path = saved("[server]\nresponse_timeout_seconds = 30")["config"]
    assert timeout({}, {"HUMAN_INTERVENTION_MCP_CONFIG": path}) == 30
    assert default_path({}) == home / ".config/human-intervention-mcp/config.toml"
    assert default_path({"XDG_CONFIG_HOME": "/x"}) == Path("/x/human-intervention-mcp/config.toml")


def test_a_bom_and_crlf_read_normally():
    assert timeout(saved("\ufeff[server]\r\nresponse_timeout_seconds = 30\r\n"), {}) == 30


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[server]\nresponse_timeout = 1", "Did you mean server.response_timeout_seconds"),
        ("log_level = 'info'", "Did you mean server.log_level"),
        ("[server]\nresponse_timeout_seconds = true", "must be a number of seconds"),
        ("[server]\nresponse_timeout_seconds = nan", "must be a number of seconds"),
        ("[browser]\ncommand = 'firefox'", "must be an argument list"),
        ("[browser]\ncommand = []", "must be an argument list"),
        ("[browser]\nport = '9-1'", "must be a port number"),
        ("[browser]\npublic_url = 'example.test'", "must be an http or https URL"),
        ("[browser]\nhost = '0.0.0.0'", "browser.public_url must be set"),
        ("[http]\nhost = '0.0.0.0'", "http.token must be set"),
        ("[[channels]]\nname = 'x'", "needs an id of its own"),
        ("[[channels]]\nid = 'x'\ncomand = []", "Did you mean command"),
        ("[[channel]]\nid = 'x'", r"Did you mean \[\[channels"),
        ("[server", "not valid TOML"),
        ("[server]".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(content, message):
    with pytest.raises(ConfigError, match=rf"config\.toml.*{message}"):
        load(saved(content), {})


def test_other_bad_sources_are_named():
    with pytest.raises(ConfigError, match=r"gone\.toml does not exist"):
        load({"config": "gone.toml"}, {})
    with pytest.raises(ConfigError, match=f"Did you mean {TIMEOUT}"):
        load({}, {TIMEOUT.removesuffix("S"): "1"})
    with pytest.raises(ConfigError, match=r"^--browser-open: .* true or false"):
        load({"browser.open": "maybe"}, {})


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("[sever]", "[sever]. Did you mean [server]"),
        ('[server]\nresponse_timeout_seconds="15m"', "15m"),
    ],
)
def test_the_server_names_a_bad_config_on_stderr(content, named):
    with process("mcp", "--config", saved(content)["config"]) as server:
        out, err = server.communicate()
    assert (server.returncode, out) == (2, "")
    assert named in err


def test_the_example_is_in_step_with_the_code(pytestconfig):
    example = (pytestconfig.rootpath / "config.example.toml").read_text()
    assert example == starter_text()
    assert load(saved(example), {}).settings == Settings()
    settings = example[example.index("[server]") :].replace("\n# ", "\n")
    assert set(KEYS) <= set(load(saved(settings), {}).sources)
