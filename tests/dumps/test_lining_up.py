import pytest
from dumps.samples import agent, block, memory

from personajudge import InputError, Source, score

DUMP = {"results": [memory("Runs", user_id="u-1")]}
AGENT_FILE = {"agents": [agent("a", "block-0")], "blocks": [block("human", "Runs")]}


def scored(runs, gold):
    return score(gold, runs, matcher=lambda gold, predicted: "unrelated").runs


def gold_of(*people):
    return [{"person": one, "claims": ["Swims"]} for one in people]


def values(run):
    found = {}
    for claim in run.claims:
        found.setdefault(claim.person, []).append(claim.value)
    return found


def lined_up(source, *people):
    (run,) = scored(source, gold_of(*people))
    return values(run)


def test_the_only_person_of_a_dump_is_the_only_person_of_gold(caplog):
    assert lined_up(DUMP, "ana") == {"ana": ["Runs"]}
    assert "'u-1' is taken for 'ana' of gold" in caplog.text


def test_a_files_name_stands_in_for_an_id_that_gold_lacks(write, tmp_path):
    write("run/Ana.json", DUMP)
    write("run/bo.af", AGENT_FILE)
    write("run/ana-old.json", [memory("Sings", user_id="cy")])
    expected = {"ana": ["Runs"], "bo": ["Runs"], "cy": ["Sings"]}
    assert lined_up(tmp_path / "run", "ana", "bo", "cy") == expected
    assert lined_up(tmp_path / "run/bo.af", "ana", "bo") == {"bo": ["Runs"]}


def test_a_files_name_never_overrules_a_personas_own_person(write):
    with pytest.raises(InputError, match="are not those of gold"):
        lined_up(write("ana.json", {"person": "bo", "claims": ["Runs"]}), "ana")


def test_a_dump_that_could_be_anyones_is_refused_with_the_way_out():
    with pytest.raises(InputError, match="a file that is named after them"):
        lined_up(DUMP, "ana", "bo")


@pytest.mark.parametrize(
    ("runs", "systems"),
    [
        (DUMP, [None]),
        ([memory("Runs")], [None]),
        ([DUMP, DUMP], [None, None]),
        ([AGENT_FILE, AGENT_FILE], [None, None]),
        ([[memory("Runs")], [memory("Runs")]], [None, None]),
        ({"mem0": DUMP, "letta": [AGENT_FILE]}, ["mem0", "letta"]),
        ({"mem0": [DUMP, DUMP]}, ["mem0", "mem0"]),
    ],
)
def test_each_dump_in_memory_is_one_run(runs, systems):
    found = scored(runs, gold_of("ana"))
    assert [run.system for run in found] == systems
    assert all(list(values(run).values()) == [["Runs"]] for run in found)


def test_reading_options_reach_every_file_of_every_run(write, tmp_path):
    write("runs/1/ana.csv", "").write_bytes("note,n\nKraków,1\n".encode("cp1250"))
    write("runs/2/ana.json", [{"note": "Runs", "value": 3}])
    write("runs/2/bo.json", {"claims": ["Sings"]})
    source = Source(tmp_path / "runs", columns={"value": "note"}, encoding="cp1250")
    assert [values(run) for run in scored(source, gold_of("ana", "bo"))] == [
        {"ana": ["Kraków"]},
        {"ana": ["Runs"], "bo": ["Sings"]},
    ]


def test_a_named_format_reaches_every_run(write, tmp_path):
    write("runs/1/ana.txt", "work: title - nurse")
    assert lined_up(Source(tmp_path / "runs", format="memobase"), "ana") == {"ana": ["nurse"]}


def test_a_data_frame_of_claims_is_gold_or_a_run():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"person": ["ana", "bo"], "fact": ["Runs", "Sings"]})
    for runs in (frame, [frame], {"system": frame}):
        assert [values(run) for run in scored(runs, frame)] == [{"ana": ["Runs"], "bo": ["Sings"]}]
