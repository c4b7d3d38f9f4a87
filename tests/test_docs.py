"""The manual and the demo. They are one file so as to share a cache and the loaded networks."""

import json
import os
import re
import shutil
import sys
from contextlib import chdir
from importlib.resources import files
from pathlib import Path

import pytest
from docs_examples import (
    PAGES,
    ROOT,
    all_commands,
    anchors_of,
    arguments_of,
    blocks_of,
    flags_of,
    links_of,
    parse,
    plainest_reply,
    run_command,
    run_page,
)
from scripted_server import ScriptedServer

from personajudge import demo

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, networks_loaded_once):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", "80")
        yield tmp_path_factory.mktemp("manual")


@pytest.fixture(scope="module")
def printed(folder):
    with chdir(folder):
        return run_command(["demo", "--out", "out", "--cache-dir", "cache"])


@pytest.fixture
def in_examples(folder, tmp_path, monkeypatch):
    """A fresh copy of the examples, where any `openai/` model is the scripted server."""
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples"))
    monkeypatch.setenv("PERSONAJUDGE_CACHE", str(folder / "cache"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    with ScriptedServer(plainest_reply) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "scripted")
        yield


def test_the_demos_figures_are_those_of_the_commands_that_it_prints(folder, printed, in_examples):
    commands = [
        line.split()[1:] for line in printed.splitlines() if line.startswith("personajudge")
    ]
    assert [one[0] for one in commands] == ["score", "grade", "audit"]

    for command in commands:
        kept = (folder / "out" / f"{command[0]}.json").read_text(encoding="utf-8")
        assert json.loads(run_command([*command, "--json"])) == json.loads(kept)
    assert Path("verdicts.jsonl").read_bytes() == (folder / "out" / "verdicts.jsonl").read_bytes()


def test_the_demo_ends_by_saying_where_its_report_is(folder, printed):
    report = folder / "out" / "report.html"
    assert printed.splitlines()[-1] == report.as_uri()
    page = report.read_text(encoding="utf-8")
    score = json.loads((folder / "out" / "score.json").read_text(encoding="utf-8"))
    assert f"<b>{score['runs'][0]['f1']:.3f}</b>" in page
    assert "You live in Glasgow now." in page
    assert "model-labelled" in page
    assert str(files("personajudge.examples")) not in page


def test_without_out_the_demo_leaves_the_working_folder_alone(folder, printed, tmp_path):
    with chdir(tmp_path):
        result = demo(cache_dir=folder / "cache")
    assert list(tmp_path.iterdir()) == []
    kept = folder / "cache" / "personajudge-demo.html"
    assert result.report == str(kept)
    assert kept.read_bytes() == (folder / "out" / "report.html").read_bytes()


def test_the_demo_runs_as_a_program_of_its_own(folder, printed, cli):
    done = cli("demo", "--cache-dir", folder / "cache")
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1].endswith("personajudge-demo.html")


def test_the_demo_says_that_its_labels_are_model_labelled_before_it_shows_a_kappa(printed):
    assert printed.index("model-labelled") < printed.index("kappa")
    assert "does not measure agreement with people" in " ".join(printed.split())


@every_page
def test_no_example_that_runs_names_a_server_or_a_place_outside_its_folder(page):
    assert [block.place for block in blocks_of(page) if reaches_out(block)] == []


def reaches_out(block):
    """Only `openai/` models go to the scripted server."""
    other_provider = r"(model|answerer|escalate|panel)[ =]\"?(?!openai/|PROVIDER/)\w+/"
    outside = r"://|base.url|scheduler|\bpip |[ \"](/|~|\.\./)\w"
    runs = block.language in ("sh", "python") and not block.why_not_run
    return runs and bool(re.search(f"{other_provider}|{outside}", block.text))


@every_page
def test_a_pages_examples_run_in_order(page, in_examples):
    assert not any(map(reaches_out, blocks_of(page)))
    run_page(page)


@every_page
def test_an_example_that_is_not_run_still_parses(page):
    for block in blocks_of(page):
        if block.language not in ("sh", "python"):
            assert not re.search(r"^personajudge ", block.text, re.MULTILINE), block.place
        elif block.why_not_run and block.language == "python":
            compile(block.text, block.place, "exec")
        elif block.why_not_run:
            for arguments, _ in filter(None, map(arguments_of, block.commands)):
                parse(arguments)


def test_a_wrong_flag_does_not_parse():
    with pytest.raises(Exception, match="--rubrik"):
        parse(["grade", "items.jsonl", "--rubrik", "answer"])


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("python\nprint(1 + 1)  # 3", "prints 2"),
        ("python\ndef test_it():\n    assert False, 'called'", "called"),
    ],
)
def test_a_wrong_example_fails(write, block, complaint):
    with pytest.raises(AssertionError, match=complaint):
        run_page(write("page.md", f"# Page\n\n```{block}\n```\n"))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples/README.md"], ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    assert [link for link in links_of(page) if "://" not in link and not resolves(link)] == []


def test_the_architecture_page_names_only_places_that_exist():
    named = re.findall(r"`([\w/]+(?:/|\.py))`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    found = [
        one for one in named if (ROOT / one).exists() or (ROOT / "personajudge" / one).exists()
    ]
    assert (len(named) > 40, named) == (True, found)


def test_the_readmes_table_lists_every_page():
    table = PAGES[0].read_text(encoding="utf-8").partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


def test_every_command_has_an_example():
    shown = [
        f"{' '.join(line.split())} "
        for page in PAGES
        for block in blocks_of(page)
        if block.language == "sh"
        for line in block.commands
    ]
    names = [f"personajudge {' '.join(words)} " for words in all_commands()]
    assert [name for name in names if not any(line.startswith(name) for line in shown)] == []


def test_the_manual_names_every_flag_and_no_other():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    real = {flag for command in all_commands().values() for flag in flags_of(command)}
    assert real - set(re.findall(r"--[a-z-]+", manual)) == set()
    assert set(re.findall(r"`(--[a-z-]+)", manual)) - real - {"--help"} == set()
