"""How each agent is pointed at the scripted model, in a home folder of its own.

Peers come from npm, into the folder that $RACE_PEERS names (see docs/performance.md).
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path

from acp_client import Launch

MODULES = Path(os.environ.get("RACE_PEERS", "peers")).resolve() / "node_modules"
WINDOW = int(os.environ.get("RACE_WINDOW", "1000000"))  # in tokens


def _launch(home: Path, argv: list[str | Path], files: dict[str, str], **env: str) -> Launch:
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    path = f"{MODULES / '.bin'}:{os.environ['PATH']}"
    base = {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8", "SHELL": "/bin/bash"}
    return Launch([str(a) for a in argv], {**base, "RACE_KEY": "race-key", **env}, home / "log")


def magent_stdio(home: Path, url: str) -> Launch:
    config = f"""model = "race/scripted"

[providers.race]
api = "openai-chat"
base_url = "{url}"
api_key_env = "RACE_KEY"

[providers.race.models.scripted]
context_window = {WINDOW}
"""
    argv: list[str | Path] = [os.environ.get("MAGENT", "magent"), "acp"]
    return _launch(home, argv, {"magent/config.toml": config}, MAGENT_HOME=str(home / "magent"))


def magent(home: Path, url: str) -> Launch:
    launch = magent_stdio(home, url)
    launch.argv[1:] = ["serve"]
    launch.server_file = home / "magent/server.json"
    return launch


def opencode(home: Path, url: str) -> Launch:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": "race-key"},
        "models": {"scripted": {"limit": {"context": WINDOW, "output": 32000}}},
    }
    config = {"model": "race/scripted", "provider": {"race": provider}, "permission": "allow"}
    config |= {"autoupdate": False, "share": "disabled", "snapshot": False}
    off = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    return _launch(
        home,
        [MODULES / "opencode-linux-x64/bin/opencode", "acp", "--pure"],
        {".config/opencode/opencode.json": json.dumps(config)},
        **{f"OPENCODE_DISABLE_{name}": "1" for name in off},
    )


def codex(home: Path, url: str) -> Launch:
    config = f"""model = "scripted"
model_provider = "race"
model_context_window = {WINDOW}
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
[model_providers.race]
name = "race"
base_url = "{url}"
wire_api = "responses"
env_key = "RACE_KEY"
"""
    argv: list[str | Path] = [MODULES / "@zed-industries/codex-acp-linux-x64/bin/codex-acp"]
    return _launch(home, argv, {".codex/config.toml": config})


def qwen(home: Path, url: str) -> Launch:
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        "memory": {"enableManagedAutoMemory": False},
        "model": {"skipLoopDetection": True, "generationConfig": {"contextWindowSize": WINDOW}},
    }
    return _launch(
        home,
        [MODULES / ".bin/qwen", "--acp", "--yolo"],
        {".qwen/settings.json": json.dumps(settings)},
        OPENAI_BASE_URL=url,
        OPENAI_API_KEY="race-key",
        OPENAI_MODEL="scripted",
    )


def pi(home: Path, url: str) -> Launch:
    provider = {"baseUrl": url, "api": "openai-completions", "apiKey": "race-key"}
    models = {"race": {**provider, "models": [{"id": "scripted", "contextWindow": WINDOW}]}}
    settings = {"defaultProvider": "race", "defaultModel": "scripted", "quietStartup": True}
    files = {
        ".pi/agent/models.json": json.dumps({"providers": models}),
        ".pi/agent/settings.json": json.dumps(settings),
    }
    return _launch(
        home, [MODULES / ".bin/pi-acp"], files, PI_OFFLINE="1", npm_config_offline="true"
    )


CONTENDERS: dict[str, Callable[[Path, str], Launch]] = {
    "magent": magent,
    "magent-stdio": magent_stdio,
    "codex": codex,
    "opencode": opencode,
    "pi": pi,
    "qwen": qwen,
}
