import json
import time

import pytest
from llm.asking import FAIL, PASS, ask, ask_all, numbered, question
from scripted_server import content, error, in_turn, spelt
from typer.testing import CliRunner

from personajudge import score
from personajudge.cache import Cache, digest
from personajudge.cache_admin import export_cache, import_cache, prune_cache, show_cache
from personajudge.cli import app
from personajudge.core.errors import InputError
from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.settings import EngineSettings

LOGITS = {f"entailment:{digest('pair')}": [0.5, -1.0, 2.0]}
NEW_KEY = f"llm:{digest('new')}"


@pytest.fixture
def filled(engine, cache):
    ask_all(engine(), numbered(3))
    ask(engine(model="openai/other"))
    cache.set_many(LOGITS)
    return cache.directory


@pytest.fixture
def exported(filled, tmp_path):
    export_cache(tmp_path / "answers.jsonl", cache_dir=filled)
    return tmp_path / "answers.jsonl"


@pytest.fixture
def written(cache, tmp_path):
    """An export of six answers that no model was asked for, which is quicker to make."""
    answer = {"model": "openai/judge", "text": "{}", "served_by": "judge"}
    cache.set_many({f"llm:{digest(number)}": answer for number in range(6)} | LOGITS)
    export_cache(tmp_path / "answers.jsonl", cache_dir=cache.directory)
    return tmp_path / "answers.jsonl"


def cli(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0
    return done.stdout


def counts(result):
    return {(group.kind, group.model): group.entries for group in result.groups}


def test_entries_are_counted_by_kind_and_model(filled):
    contents = show_cache(cache_dir=filled)
    assert counts(contents) == {
        ("entailment", "embedded"): 1,
        ("llm", "openai/judge"): 3,
        ("llm", "openai/other"): 1,
        ("llm-plan", "openai/judge"): 1,
        ("llm-plan", "openai/other"): 1,
    }
    assert contents.entries == 7
    assert contents.bytes == sum(group.bytes for group in contents.groups) > 0


def test_an_imported_cache_replays_offline(engine, server, cache, tmp_path):
    reply = spelt('{"reason":"成都","verdict":"', {"pass": 0.75, "fail": 0.25}, '"}')
    server.script = in_turn(error(400, "temperature is not supported"), reply)
    asked = question(logprobs=True)
    recorder = engine(api_key="sk-hunter2-0123456789")
    recorded = ask(recorder, asked)

    cli("cache", "export", tmp_path / "ci.jsonl", "--cache-dir", cache.directory)
    added = json.loads(cli("cache", "import", tmp_path / "ci.jsonl", "--json"))
    assert (added["kind"], added["entries"]) == ("cache_import", 2)

    assert "hunter2" not in (tmp_path / "ci.jsonl").read_text()
    with Cache() as imported:
        settings = EngineSettings(model="openai/judge", base_url=server.url, offline=True)
        model = LanguageModel(settings, imported)
        replayed = ask(model, asked)
    assert (replayed.reply, model.describe()) == (recorded.reply, recorder.describe())
    assert replayed.chances(("verdict",), ["pass", "fail"])["fail"] == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("choice", "entries"),
    [
        ({}, 6),
        ({"models": ["openai/other"]}, 2),
        ({"models": "openai/other", "kinds": "llm"}, 2),
        ({"kinds": ["entailment"]}, 1),
        ({"kinds": ["llm", "entailment"]}, 7),
    ],
)
def test_export_takes_what_is_chosen_and_answers_bring_plans(filled, tmp_path, choice, entries):
    result = export_cache(tmp_path / "out.jsonl", cache_dir=filled, **choice)
    assert result.entries == entries
    assert import_cache(tmp_path / "out.jsonl").groups == result.groups


@pytest.mark.models
def test_an_export_of_the_embedded_kinds_scores_again_without_the_weights(tmp_path):
    claims = ["Mina keeps bees."], [["Mina has some hives."]]
    first = score(*claims, cache_dir=tmp_path / "first")
    export_cache(
        tmp_path / "out.jsonl", kinds=["embedding", "entailment"], cache_dir=tmp_path / "first"
    )
    import_cache(tmp_path / "out.jsonl")
    assert score(*claims, model_dir=tmp_path / "no weights").to_rows() == first.to_rows()


def test_export_leaves_out_damaged_entries(filled, cache, tmp_path, caplog):
    cache.set(NEW_KEY, "not an answer")
    export_cache(tmp_path / "out.jsonl", cache_dir=filled)
    assert "Damaged entries left out: 1" in caplog.text
    assert import_cache(tmp_path / "out.jsonl").entries == 6


def test_export_refuses_an_empty_choice_and_the_caches_own_file(filled, tmp_path):
    with pytest.raises(InputError, match="no such entries"):
        export_cache(tmp_path / "out.jsonl")
    with pytest.raises(InputError, match="the cache's"):
        export_cache(filled / "cache.db", cache_dir=filled)
    assert not (tmp_path / "out.jsonl").exists()


def test_import_overwrites_nothing(exported, server):
    server.script = in_turn(content(FAIL))
    with Cache() as own:
        model = LanguageModel(EngineSettings(model="openai/judge", base_url=server.url), own)
        ask(model, question("item 0"))
        result = import_cache(exported)
        verdicts = [answer.reply.verdict for answer in ask_all(model, numbered(2))]
    assert (result.entries, result.kept, result.different) == (4, 2, 1)
    assert verdicts == [FAIL["verdict"], PASS["verdict"]]


def test_import_warns_when_a_kept_plan_hides_the_answers(exported, server, caplog):
    server.script = in_turn(error(400, "temperature is not supported"), content(PASS))
    with Cache() as own:
        ask(LanguageModel(EngineSettings(model="openai/judge", base_url=server.url), own))
    import_cache(exported)
    assert "calls openai/judge in another way" in caplog.text


@pytest.mark.parametrize(
    "last",
    [
        '{"key": "llm:',
        "\udcff",
        "[" * 5000,
        json.dumps({"key": "format_version", "value": 2}),
        json.dumps({"key": NEW_KEY, "value": {"text": 1, "served_by": "m"}}),
        json.dumps({"key": f"llm-plan:{digest(1)}", "value": {"output_mode": "other"}}),
        json.dumps({"key": f"embedding:{digest(1)}", "value": "AAAA"}),
        json.dumps({"key": f"entailment:{digest(1)}", "value": [1, 2, float("nan")]}),
        json.dumps({"key": f"entailment:{digest(1)}", "value": [1, 2, "3"]}),
        json.dumps({"key": f"entailment:{digest(1)}", "value": [1, 2, 3, 4]}),
    ],
    ids=range(10),
)
def test_one_bad_row_stops_the_whole_import(written, last):
    lines = [*written.read_text().splitlines()[:-1], last]
    written.write_text("\n".join(lines), errors="surrogateescape")
    with pytest.raises(InputError, match="row 7: this is not a cache entry"):
        import_cache(written)
    assert show_cache().entries == 0


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda lines: [], "not an exported cache"),
        (lambda lines: lines[1:], "not an exported cache"),
        (lambda lines: lines[:-1], "promises 6 entries"),
        (lambda lines: [*lines, lines[1]], "repeated"),
        (lambda lines: [lines[0].replace('version": 1', 'version": 2')], "newer personajudge"),
    ],
)
def test_a_foreign_cut_or_newer_file_is_refused(written, change, problem):
    written.write_text("\n".join(change(written.read_text().splitlines())))
    with pytest.raises(InputError, match=problem):
        import_cache(written)


def test_prune_only_lists_until_told_yes(filled):
    command = ("cache", "prune", "--model", "openai/judge", "--cache-dir", filled)
    listed = cli(*command)
    assert "Would remove: 4 entries" in listed
    assert "--yes" in listed
    assert show_cache(cache_dir=filled).entries == 7

    assert json.loads(cli(*command, "--yes", "--json"))["removed"]
    shown = cli("cache", "show", "--cache-dir", filled)
    assert "openai/other" in shown
    assert "openai/judge" not in shown


def test_prune_by_age_spares_newer_answers_and_the_plans_they_need(filled, engine, monkeypatch):
    later = time.time() + 40 * 86400
    monkeypatch.setattr("time.time", lambda: later)
    ask(engine(), question("recent"))

    assert prune_cache(older_than=41, cache_dir=filled).entries == 0
    assert prune_cache(kinds=["llm-plan"], cache_dir=filled).entries == 0
    prune_cache(older_than=30, yes=True, cache_dir=filled)

    left = counts(show_cache(cache_dir=filled))
    assert left == {("llm", "openai/judge"): 1, ("llm-plan", "openai/judge"): 1}
    assert ask(engine(offline=True), question("recent")).cached


def test_prune_gives_the_space_back(cache):
    def on_disk():
        return sum(path.stat().st_size for path in cache.directory.iterdir())

    cache.set_many({f"embedding:{digest(at)}": "A" * 1024 for at in range(2000)})
    before = on_disk()
    prune_cache(kinds=["embedding"], yes=True, cache_dir=cache.directory)
    assert on_disk() < before / 5


@pytest.mark.parametrize(
    ("choice", "problem"),
    [
        ({}, "nothing says what"),
        ({"models": ["judge"]}, "choose from: embedded, openai/judge"),
        ({"kinds": ["answers"]}, "no kind 'answers'"),
        ({"older_than": -1}, "not an age"),
        ({"older_than": float("nan")}, "not an age"),
    ],
)
def test_prune_refuses_a_missing_or_misspelt_choice(written, cache, choice, problem):
    with pytest.raises(InputError, match=problem):
        prune_cache(yes=True, cache_dir=cache.directory, **choice)
    assert show_cache(cache_dir=cache.directory).entries == 7
