import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from grade.scripted_judge import judging
from hypothesis import settings
from scripted_server import ScriptedServer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

# A test that uses one of these fixtures needs no marker of its own.
MARKER_OF = {
    "networks_loaded_once": "models",
    "models": "models",
    "chromium": "browser",
    "cli": "slow",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in MARKER_OF.keys() & set(item.fixturenames):
            item.add_marker(MARKER_OF[fixture])


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    """No test reads or fills the user's own cache."""
    monkeypatch.setenv("PERSONAJUDGE_CACHE", str(tmp_path / "default-cache"))


@pytest.fixture(autouse=True)
def no_provider_settings(monkeypatch):
    """The developer's own keys and endpoints play no part."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "AZURE_", "HOSTED_VLLM_", "PERSONAJUDGE_API")):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def networks_only_where_marked(request, monkeypatch):
    """Keeps `make test-quick` quick, and free of downloads."""
    if not any(map(request.node.get_closest_marker, ("models", "cluster"))):
        from personajudge.core.models.embedded import runtime

        def refuse(*_arguments, **_options):
            pytest.fail("this test loads a network: mark it with @pytest.mark.models")

        for network in ("Embedder", "Transformer"):
            monkeypatch.setattr(runtime, network, refuse)


@pytest.fixture(scope="module")
def networks_loaded_once():
    from personajudge.core.models.embedded import runtime

    with pytest.MonkeyPatch.context() as patch:
        for network in ("Embedder", "Transformer"):
            patch.setattr(runtime, network, cache(getattr(runtime, network)))
        yield


@pytest.fixture
def server():
    """Plays an LLM that grades replies, until it is given another `script`."""
    with ScriptedServer(judging()) as running:
        yield running


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return SHARED_DATA


@pytest.fixture
def cli(tmp_path):
    """Run the real command in a process of its own."""

    def run(*arguments, env=None):
        return subprocess.run(
            [sys.executable, "-m", "personajudge", *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env={**os.environ, "COLUMNS": "80", **(env or {})},
        )

    return run


@pytest.fixture
def write(tmp_path):
    """Write text as it is, rows as JSON lines (to a .jsonl name), and anything else as JSON."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            text = content
        elif path.suffix == ".jsonl":
            text = "".join(json.dumps(row) + "\n" for row in content)
        else:
            text = json.dumps(content)
        path.write_text(text, encoding="utf-8")
        return path

    return write_file
