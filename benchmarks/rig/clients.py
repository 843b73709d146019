"""How to configure and start each client. {url} and {home} are filled in for every run."""

import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from minichat.core.params import Protocol

PEERS = Path(os.environ.get("BENCH_PEERS", "peers")).resolve()
KEY = "sk-" + "4fQ9xTb2LmZ7cRv1" * 4  # as long as a real one: minichat hashes a short key slowly
WINDOW = 1_000_000  # declared context size, so that nobody compacts the chat


@dataclass
class Client:
    chat: str
    one_shot: str = ""  # the prompt is appended
    folder: str = ""  # its environment under BENCH_PEERS
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, object] = field(default_factory=dict)  # text, or a value written as JSON
    prepare: Callable[[dict[str, str]], None] | None = None
    submit: str = "\r"
    markdown: bool = True
    protocol: Protocol = "chat"

    def path(self) -> str:
        return (f"{PEERS / self.folder}/bin:" if self.folder else "") + os.environ["PATH"]

    def argv(self, command: str, home: Path, origin: str) -> list[str]:
        program, *args = [fill(word, home, origin) for word in shlex.split(command)]
        if not (found := shutil.which(program, path=self.path())):
            raise FileNotFoundError(program)
        return [os.path.abspath(found), *args]

    def configure(self, home: Path, origin: str) -> dict[str, str]:
        """Write the settings into an empty home and return the whole environment."""
        for name, value in self.files.items():
            text = value if isinstance(value, str) else json.dumps(value)
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(fill(text, home, origin))
        env = {"PATH": self.path(), "HOME": str(home), "LANG": "C.UTF-8"}
        env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "DO_NOT_TRACK": "1"}
        env |= {
            f"XDG_{k}_HOME": f"{home}/{k.lower()}" for k in ("CONFIG", "DATA", "CACHE", "STATE")
        }
        # What cannot be switched off (oterm's update check) goes to our server, which refuses it.
        env |= {"HTTPS_PROXY": origin, "NO_PROXY": "127.0.0.1", "OLLAMA_HOST": origin[7:]}
        env |= {name: fill(value, home, origin) for name, value in self.env.items()}
        if self.prepare:
            self.prepare(env)
        return env


def fill(text: str, home: Path, origin: str) -> str:
    return text.replace("{url}", f"{origin}/v1").replace("{home}", str(home))


def oterm_chat(env: dict[str, str]) -> None:
    """oterm has no composer until a chat exists: add the row that its dialog would."""
    subprocess.run(["oterm", "--upgrade"], env=env, cwd=env["HOME"], check=True, timeout=60)
    with closing(sqlite3.connect(f"{env['OTERM_DATA_DIR']}/store.db")) as db, db:
        row = ("bench", "bench", "openai-compat/bench", True)
        db.execute("INSERT INTO chat(name, model, provider, thinking) VALUES (?, ?, ?, ?)", row)


def extra(command: str) -> Client:
    env = {"OPENAI_BASE_URL": "{url}", "OPENAI_API_KEY": "bench"}
    return Client(command, env=env | CLIENTS["minichat"].env)


BESIDE_PYTHON = shutil.which("minichat", path=Path(sys.executable).parent)
MINICHAT = shlex.quote(os.environ.get("MINICHAT_BIN", BESIDE_PYTHON or "minichat"))
MINICHAT_FLAGS = "--provider custom --base-url {url} --protocol chat --model bench"
PI = "pi --offline --no-tools --provider bench --model bench"
LITELLM = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}
PARLLAMA_UNUSED = (
    "Ollama LlamaCpp OpenRouter OpenAI Gemini Github XAI Anthropic Groq LiteLLM Bedrock"
)

# fmt: off
CLIENTS = {
    "minichat": Client(
        f"{MINICHAT} {MINICHAT_FLAGS}", f"{MINICHAT} ask {MINICHAT_FLAGS}",
        env={"MINICHAT_API_KEY": KEY, "MINICHAT_HOME": "{home}/minichat"},
    ),
    "oterm": Client(
        "oterm", folder="oterm", env={"OTERM_DATA_DIR": "{home}/oterm"}, prepare=oterm_chat,
        files={"oterm/config.json": {
            "splash-screen": False,
            "openaiCompatible": {"bench": {"base_url": "{url}", "api_key": "bench"}},
        }},
    ),
    "elia": Client(
        "elia", folder="elia-chat", env=LITELLM, submit="\n",
        files={"config/elia/config.toml": 'default_model = "bench"\n[[models]]\nid = "bench"\n'
               'name = "openai/bench"\napi_base = "{url}"\napi_key = "bench"\n'},
    ),
    # Its DeepSeek provider is the one that reads reasoning_content.
    "parllama": Client(
        "parllama --starting-tab chat --use-last-tab-on-startup 0 --ps-poll 0"
        " --load-local-models-on-startup 0", folder="parllama",
        env=LITELLM | {"DEEPSEEK_API_KEY": "bench", "DEEPSEEK_API_BASE": "{url}"},
        files={"data/parllama/settings.json": {
            "schema_version": 2,
            "ui": {"show_first_run": False, "check_for_updates": False},
            "provider": {"provider_base_urls": {"Deepseek": "{url}"},
                         "disabled_providers": dict.fromkeys(PARLLAMA_UNUSED.split(), True)},
            "last_llm_config": {"provider": "Deepseek", "model_name": "bench", "num_ctx": 0},
        }, "cache/parllama/provider_models.json": {"Deepseek": ["bench"]}},
    ),
    "pi": Client(
        PI, f"{PI} --print", folder="pi", env={"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1"},
        files={".pi/agent/settings.json": {"quietStartup": True, "cacheWarming": "off"},
               ".pi/agent/models.json": {"providers": {"bench": {
                   "baseUrl": "{url}", "api": "openai-completions", "apiKey": "bench",
                   "models": [{"id": "bench", "reasoning": True, "contextWindow": WINDOW}],
               }}}},
    ),
    "aichat": Client(
        "aichat --session bench", "aichat", folder="aichat",
        files={"config/aichat/config.yaml": {
            "model": "bench:bench", "save_session": True, "compress_threshold": WINDOW,
            "clients": [{"type": "openai-compatible", "name": "bench", "api_base": "{url}",
                         "models": [{"name": "bench"}]}],
        }},
    ),
    # Its daemon would outlive the run, and do work that the process tree does not show.
    "codex": Client(
        "codex --no-daemon", "codex exec --skip-git-repo-check", folder="codex",
        protocol="responses",
        env={"BENCH_KEY": KEY},
        files={".codex/config.toml": f'model = "bench"\nmodel_provider = "bench"\n'
               f'model_context_window = {WINDOW}\ncheck_for_update_on_startup = false\n'
               '[analytics]\nenabled = false\n[projects."{home}"]\ntrust_level = "trusted"\n'
               '[model_providers.bench]\nname = "bench"\nbase_url = "{url}"\n'
               'wire_api = "responses"\nenv_key = "BENCH_KEY"\n'},
    ),
    "llm": Client(
        "llm chat -m bench", "llm -m bench", folder="llm", markdown=False,
        env={"LLM_USER_PATH": "{home}/llm"},
        files={"llm/extra-openai-models.yaml": [
            {"model_id": "bench", "model_name": "bench", "api_base": "{url}"},
        ]},
    ),
}
# fmt: on
