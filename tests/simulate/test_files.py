import json
from datetime import datetime

import pytest

from personajudge import InputError, reconstruct
from personajudge.core.readers import read_history, read_items, read_personas
from personajudge.judge.timeline import Timeline
from personajudge.simulate import read_truth, simulate


def contents(folder):
    return {
        str(one.relative_to(folder)): one.read_bytes() for one in folder.rglob("*") if one.is_file()
    }


@pytest.mark.slow
def test_the_same_seed_gives_the_same_bytes_whatever_the_hash_seed(cli, tmp_path):
    for name in ("1", "2"):
        arguments = ("--people", 4, "--seed", 5, "--tokens", 12000, "--out", name)
        done = cli("simulate", *arguments, env={"PYTHONHASHSEED": name})
        assert done.returncode == 0, done.stderr
    assert len(contents(tmp_path / "1")) == 12
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


def test_a_life_depends_on_the_seed_and_not_on_the_number_of_people(lives, tmp_path):
    simulate(tmp_path / "few", people=2, seed=7)
    simulate(tmp_path / "other", people=2, seed=8)
    many, few, other = map(contents, (lives, tmp_path / "few", tmp_path / "other"))
    for name in few.keys() - {"simulation.json"}:
        assert many[name].startswith(few[name])
        assert other[name] != few[name]


@pytest.mark.slow
def test_filler_reaches_the_size_and_leaves_the_truth_alone(tmp_path, rows):
    plain, long = tmp_path / "plain", tmp_path / "long"
    simulate(plain, people=1, days=30)
    assert 150_000 <= simulate(long, people=1, days=30, tokens=150_000).tokens < 150_300
    for name in ("truth.jsonl", "items.jsonl", "gold/p001.json"):
        assert (plain / name).read_bytes() == (long / name).read_bytes()
    before, after = rows(plain / "history.jsonl"), rows(long / "history.jsonl")
    ids = {one["id"] for one in before}
    assert [one for one in after if one["id"] in ids] == before
    assert len({one["id"] for one in after}) == len(after)
    assert [one["time"] for one in after] == sorted(one["time"] for one in after)
    flags = [
        one.get("is_generated_qa_session") for one in rows(long / "halumem.jsonl")[0]["sessions"]
    ]
    assert flags.count(None) == len({one["session"] for one in before}) < len(flags)


def test_the_history_marks_nothing(lives, rows):
    keys = {key for one in rows(lives / "history.jsonl") for key in one}
    assert keys == {"format_version", "id", "person", "session", "time", "role", "text"}


def test_our_readers_take_the_files_and_all_evidence_comes_before_its_item(lives, caplog):
    history = read_history(lives / "history.jsonl")
    items = read_items(lives / "items.jsonl")
    for persona in read_personas(lives / "gold"):
        timeline = Timeline([one for one in history if one.person == persona.person], None)
        for claim in persona.claims:
            assert claim.evidence and set(claim.evidence) <= timeline.position.keys()
        for item in (one for one in items if one.person == persona.person):
            assert (item.probe is None) != (item.time is None)
            assert all(timeline.position[one] < timeline.end_for(item) for one in item.evidence)
            assert bool(item.evidence) == (
                item.needs_memory and item.tags["stratum"] != "abstention"
            )
            assert (item.reply,) == item.reference
    assert not caplog.records


def test_few_of_the_proportional_probes_need_memory(lives):
    items = read_items(lives / "items.jsonl")
    sampled = [one.needs_memory for one in items if one.tags["stratum"] == "proportional"]
    assert 0 < sum(sampled) / len(sampled) < 0.1


@pytest.mark.models
def test_reconstruct_takes_the_history(lives, tmp_path):
    result = reconstruct(lives / "history.jsonl", tmp_path / "runs", person=["p001"])
    assert result.runs[0].claims > 0


def test_halumem_points_carry_their_history_and_questions_cite_earlier_points(lives, rows):
    sources = set()
    for user in rows(lives / "halumem.jsonl"):
        known = set()
        for session in user["sessions"]:
            datetime.strptime(session["start_time"], "%b %d, %Y, %H:%M:%S")
            for point in session["memory_points"]:
                assert point["is_update"] == str(bool(point["original_memories"]))
                assert set(point["original_memories"]) <= known
                sources.add((point["memory_source"], point["is_update"]))
                if point["memory_source"] != "interference":
                    known.add(point["memory_content"])
            for question in session.get("questions", ()):
                assert {one["memory_content"] for one in question["evidence"]} <= known
    assert {("system", "True"), ("secondary", "True"), ("interference", "False")} <= sources


def test_each_habit_option_is_what_the_truth_says_and_was_seen_before_the_cutoff(lives, rows):
    folder = lives / "habitbench"
    truth = {one.person: one for one in read_truth(lives)}
    index = {
        one["session_id"]: one["session_index"] for one in rows(folder / "public/lifelines.jsonl")
    }
    keys = rows(folder / "private/probe_key.jsonl")
    assert keys
    for probe, key in zip(rows(folder / "public/probes.jsonl"), keys, strict=True):
        assert "probe_type" not in probe
        life = truth[probe["user_id"]]
        day = (datetime.fromisoformat(probe["timestamp"]) - life.start).days
        texts = {one["choice_id"]: one["text"] for one in probe["choices"]}
        by_role = {role: texts[letter] for letter, role in key["distractor_kinds"].items()}
        habit = [one for one in life.facts if one.field.startswith(f"habits.{key['habit_family']}")]
        held = {one.question == probe["query"]: one for one in habit if one.is_known_on(day)}
        assert held[True].value in texts[key["gold_choice_id"]]
        assert held[False].value in by_role["over_general"]
        assert any(one.value in by_role["stale"] for one in habit if (one.to_day or 1e9) <= day)
        assert any(
            one.value in by_role["unadopted"] for one in life.traps if one.kind == "unadopted"
        )
        cited = [one for name in key if name.endswith("session_ids") for one in key[name]]
        assert (
            max(index[one] for one in cited) <= probe["visible_history_scope"]["max_session_index"]
        )


def test_a_smaller_rerun_leaves_no_gold_of_the_larger_one(tmp_path):
    simulate(tmp_path, people=3, days=30)
    simulate(tmp_path, people=1, days=30)
    assert [one.name for one in (tmp_path / "gold").iterdir()] == ["p001.json"]


def test_someone_elses_history_is_never_overwritten(write, tmp_path):
    theirs = write("history.jsonl", "mine")
    with pytest.raises(InputError, match="did not write it"):
        simulate(tmp_path, people=1)
    assert theirs.read_text() == "mine"


@pytest.mark.parametrize(
    "option",
    [{"people": 0}, {"days": 29}, {"trap_rate": 6.5}, {"trap_rate": float("nan")}, {"tokens": -1}],
)
def test_a_bad_option_is_named_and_nothing_is_written(tmp_path, option):
    with pytest.raises(InputError, match="--" + next(iter(option)).replace("_", "-")):
        simulate(tmp_path / "out", **option)
    assert not (tmp_path / "out").exists()


def test_a_damaged_truth_file_names_its_row_and_field(lives, write):
    first = json.loads((lives / "truth.jsonl").read_text().splitlines()[0])
    with pytest.raises(InputError, match="row 2, field 'days'"):
        read_truth(write("truth.jsonl", [first, first | {"days": "many"}]))
