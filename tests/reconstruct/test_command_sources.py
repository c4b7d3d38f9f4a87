import sys

import pytest
from reconstruct.chats import chat

from personajudge import InputError, reconstruct
from personajudge.reconstruction.agents.sources import command_hashes

SITE = "venv/lib/python3.12/site-packages"
# The command, its files, and last the one that changes.
AGENTS = [
    ("python a.py", {"a.py": "import os, b as c", "b.py": "from lib.d import x"}, "lib/d.py"),
    ("python a.py", {"a.py": "from p import (\n  x,\n  y,\n)"}, "p/y.py"),
    ("python a.py", {"a.py": "importlib.import_module('p.y')"}, "p/y.py"),
    ("python a.py", {"a.py": "(HERE / 'prompt.txt').read_text()"}, "prompt.txt"),
    ("python tools/a.py", {"tools/a.py": "from shared import x"}, "shared/__init__.py"),
    ("PYTHONPATH={top}/src python -m a", {}, "src/a.py"),
    ("PYTHONPATH=$AGENT_HOME python -um a.b", {"home/a/b.py": "from . import c"}, "home/a/c.py"),
    ("python -m a", {"a/__main__.py": "import a.b.c", "a/b/c.py": "from ..d import *"}, "a/d.py"),
    ("python -m on_the_path", {}, "path/on_the_path.py"),
    ("python -c 'from a import b; b.run()'", {}, "a/b.py"),
    ("cd '{top}/my agent' && python a.py", {}, "my agent/a.py"),
    ("{top}/venv/bin/python -m a", {"venv/bin/python": "", f"{SITE}/a.pth": "{top}/w"}, "w/a.py"),
    ("venv/bin/agent", {"venv/bin/agent": "#!python\nfrom a.b import main"}, f"{SITE}/a/b.py"),
    ("./agent", {"agent": "compiled"}, "agent"),
    ("sh a.sh", {"a.sh": 'python "$(dirname "$0")/b.py"', "b.py": "import c"}, "c.py"),
    ("node a.js", {"a.js": "const b = require('./lib/b')"}, "lib/b.js"),
    ("agent --options={top}/mine.yaml", {}, "mine.yaml"),
]


@pytest.fixture
def lay_out(tmp_path, write, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AGENT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "path"))

    def write_all(files):
        for name, text in files.items():
            write(name, text.format(top=tmp_path)).chmod(0o755)

    return write_all


@pytest.mark.parametrize(("command", "files", "changed"), AGENTS)
def test_a_change_to_what_the_command_runs_is_seen(lay_out, tmp_path, command, files, changed):
    lay_out({**files, changed: "one"})
    before = command_hashes(command.format(top=tmp_path))
    assert command_hashes(command.format(top=tmp_path)) == before
    lay_out({changed: "two"})
    assert command_hashes(command.format(top=tmp_path)) != before


@pytest.mark.parametrize("changed", ["b.py", "calls.txt", "out.yaml", f"{SITE}/library.py"])
def test_its_logs_libraries_and_neighbours_play_no_part(lay_out, changed):
    command = "venv/bin/python a.py --log calls.txt > out.yaml"
    lay_out({"venv/bin/python": "", "a.py": "import library", changed: "one"})
    before = command_hashes(command)
    lay_out({changed: "two"})
    assert command_hashes(command) == before
    assert len(before) == 1


def test_a_run_is_kept_only_while_its_module_is_the_same(lay_out, out):
    def run():
        return reconstruct(chat("Hi"), out, agent_command=f"{sys.executable} -m agent").runs[0]

    lay_out({"path/agent.py": "import facts", "path/facts.py": "print('[\"Leeds\"]')"})
    assert [(one.claims, one.kept) for one in (run(), run())] == [(1, False), (1, True)]
    lay_out({"path/facts.py": "print('[\"York\"]')"})
    with pytest.raises(InputError, match="another agent"):
        run()
