"""A reply that does not respond must lower the overall score, with no reference."""

import pytest
from scripted_server import ScriptedServer, content

from personajudge import InputError, grade, stress
from personajudge.core.readers import read_items

RUBRIC = {
    "name": "chat",
    "criteria": [
        {
            "id": "responds",
            "question": "Does it take up the prompt?",
            "scale": "ordinal",
            "levels": {"no": "It does not.", "generic": "Anything would.", "yes": "It does."},
            "check": "responds",
        },
        {
            "id": "polite",
            "question": "Is it polite?",
            "scale": "binary",
            "levels": {"no": "It is not.", "yes": "It is."},
            "weight": 0,
            "penalty": 0.3,
        },
    ],
}
ITEMS = [
    {
        "id": "a",
        "prompt": "My sourdough came out flat and sour.",
        "reply": "Feed the starter more.",
    },
    {"id": "b", "prompt": "Good morning!", "reply": "Morning! Sleep well?"},
]
REPLIES = {one["reply"] for one in ITEMS}


def strict(item, criterion):
    return "yes" if item.reply in REPLIES or criterion.id == "polite" else "no"


def test_each_reply_gets_probes_and_small_talk_no_generic_one():
    result = stress(ITEMS, RUBRIC, judge=strict)
    sizes = {kind: one.probes for kind, one in result.kinds.items()}
    assert sizes == {"empty": 2, "off_topic": 2, "generic": 1}
    assert (result.criterion, result.probes, result.leniency.rate) == ("(overall)", 5, 0)


def test_a_judge_that_only_finds_faults_in_real_replies_is_lenient():
    def picky(item, criterion):
        return "no" if criterion.id == "polite" and item.reply in REPLIES else "yes"

    result = stress(ITEMS, RUBRIC, judge=picky)
    assert result.leniency.rate == 1
    assert result.misses[0].reason == "It scores 1.00, and the original 0.70."


@pytest.mark.parametrize(
    ("original", "probe", "leniency"),
    [(0.9, 0.7, 0), (0.9, 0.8, 1), (True, False, 0), ("yes", "generic", 0), (0.1, 0.1, None)],
)
def test_the_score_must_fall_clearly(original, probe, leniency):
    result = stress(ITEMS, RUBRIC, judge=lambda item: original if item.reply in REPLIES else probe)
    assert result.leniency.rate == leniency
    assert (result.missed_gate(0.5) is None) == (leniency == 0)


def test_a_failure_on_the_original_fails_its_probes():
    result = stress(ITEMS, RUBRIC, judge=lambda item: None if item.reply in REPLIES else False)
    assert (result.failed, result.leniency.n) == (5, 0)


def test_written_probes_come_back_graded_or_labelled(tmp_path):
    path = tmp_path / "probes.jsonl"
    stress(ITEMS, RUBRIC, sample=3, probes=path)
    graded = grade(path, RUBRIC, judge=strict)
    rows = [
        {"id": one.id, "criterion": one.criterion, "label": one.label} for one in graded.verdicts
    ]
    scores = [{"id": one.id, "label": 0.9 * (one.reply in REPLIES)} for one in read_items(path)]
    for verdicts in (graded, rows, scores):
        found = stress(ITEMS, RUBRIC, sample=3, verdicts=verdicts).leniency
        assert (found.rate, found.n) == (0, 3)


@pytest.mark.models
def test_a_log_needs_no_items():
    log = [
        {"role": role, "content": one[key]}
        for one in ITEMS
        for role, key in (("user", "prompt"), ("assistant", "reply"))
    ]
    asked = []

    def recording(item, criterion):
        asked.append((item.prompt, item.reply))
        return strict(item, criterion)

    assert stress(log, RUBRIC, judge=recording).leniency.rate == 0
    assert {(one["prompt"], reply) for one in ITEMS for reply in ("", one["reply"])} <= set(asked)


def test_a_reference_stands_in_for_a_missing_reply():
    rows = [{"id": one["id"], "prompt": one["prompt"], "reference": one["reply"]} for one in ITEMS]
    assert stress(rows, RUBRIC, judge=strict).leniency.rate == 0


def test_one_criterion_goes_by_its_label():
    result = stress(ITEMS, RUBRIC, criterion="responds", judge=lambda item: "generic")
    assert (result.criterion, result.leniency.rate, len(result.probe_items)) == ("responds", 0, 5)


def test_items_without_prompts_are_refused():
    with pytest.raises(InputError, match="no prompt"):
        stress([{"id": "a", "reply": "Hello."}], RUBRIC, judge=strict)


@pytest.mark.slow
def test_an_llm_that_passes_everything_is_lenient():
    passed = {name: {"reason": "so", "label": "yes"} for name in ("responds", "polite")}
    with ScriptedServer(lambda _body: content(passed)) as server:
        result = stress(ITEMS, RUBRIC, model="openai/judge", base_url=server.url, api_key="none")
    assert (result.leniency.rate, result.leniency.n, len(server.requests)) == (1, 5, 7)
