import pytest
from score.personas import persona

from personajudge import InputError

ANA = persona("Plays chess")


def test_a_folder_of_run_folders_is_one_systems_runs_in_numeric_order(score, write, tmp_path):
    for name in ("run10/ana.json", "run2/ana.json", "README.md"):
        write(f"runs/{name}", ANA)
    result = score(ANA, tmp_path / "runs")
    assert [one.name for one in result.runs] == ["run2", "run10"]
    assert len(result.agreement_within) == 1


def test_runs_get_short_names_that_tell_them_apart(score, write):
    one, other = write("a/run.json", ANA), write("b/run.json", ANA)
    names = [run.name for run in score(ANA, [one, other, one]).runs]
    assert names == ["a/run.json", "b/run.json", "a/run.json (2)"]


@pytest.mark.parametrize(
    ("gold", "runs", "options", "problem"),
    [
        (ANA, [], {}, "no run to score"),
        (None, [ANA], {}, "nothing to compare with"),
        (persona(), [ANA], {}, "gold holds no claim"),
        (ANA, [persona("Plays chess", person="bo")], {}, "are not those of gold"),
        (ANA, {"claims": [{"value": "Plays chess"}]}, {}, "put a single persona in a list"),
        (ANA, {"age": 34}, {}, "put a single persona in a list"),
        (ANA, [ANA], {"concurrency": 0}, "concurrency"),
    ],
)
def test_input_that_cannot_be_scored_is_an_error(score, gold, runs, options, problem):
    with pytest.raises(InputError, match=problem):
        score(gold, runs, **options)


@pytest.mark.parametrize("out", ["run.json", "gold/ana.json", "gold/verdicts.jsonl"])
def test_verdicts_are_never_written_over_or_among_the_inputs(score, write, tmp_path, out):
    inputs = [write("gold/ana.json", ANA), write("run.json", ANA)]
    before = [one.read_text() for one in inputs]
    with pytest.raises(InputError, match="also an input"):
        score(tmp_path / "gold", {"system": [inputs[1]]}, out=tmp_path / out)
    assert [one.read_text() for one in inputs] == before
