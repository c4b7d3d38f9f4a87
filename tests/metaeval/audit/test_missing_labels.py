"""N/A, None and their kin are no labels, unless a scale has them."""

import pandas as pd
import pytest

from personajudge import audit, compare, correct
from personajudge.core.readers import read_history, read_items, read_personas, read_verdicts

GAPS = ["N/A", "n/a", "-", "None", "NULL", "nan", "#N/A", " <NA> ", "—", None, float("nan"), pd.NA]


def labels(*values, **more):
    return [{"id": at, "label": value, **more} for at, value in enumerate(values)]


@pytest.mark.parametrize("gap", GAPS, ids=repr)
def test_a_gap_on_either_side_is_left_out(gap):
    human, judge = labels("yes", "no", gap, "yes", "no"), labels("yes", "no", "no", gap, "no")
    found = audit(human, judge).criteria["label"]
    assert (found.n, found.kappa, list(found.scale)) == (3, 1, ["no", "yes"])
    blank = labels("yes", "no", None, "yes", "no"), labels("yes", "no", "no", None, "no")
    assert correct(human, judge).criteria == correct(*blank).criteria


def test_a_gap_outvotes_no_rater(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "id,coder_a,coder_b,coder_c\n0,pass,None,None\n1,None,None,fail\n2,None,None,None\n"
    )
    found = audit(path, labels("pass", "fail", "pass")).criteria["label"]
    assert (found.n, found.agreement) == (2, 1)


def test_a_declared_scale_keeps_its_label():
    said = ("None", "mild", "none", "N/A")
    human, judge = labels(*said), labels(*said)
    scaled = labels(*said, scale=["none", "mild"])
    assert audit(human, judge).criteria["label"].n == 1
    assert audit(human, judge, scale="none,mild").criteria["label"].n == 3
    assert audit(human, scaled).criteria["label"].n == 3
    assert audit(human, judge, label_map={"none": "low"}).criteria["label"].n == 3
    ranked = compare({"a": judge, "b": judge}, human=human, scale="none,mild")
    assert ranked.rankings["label"].n == 3


def test_one_criterions_scale_does_not_speak_for_another():
    said = ("none", "mild")
    human = labels(*said, criterion="harm") + labels("none", "yes", criterion="right")
    judge = labels(*said, criterion="harm", scale=said) + labels("no", "yes", criterion="right")
    assert {name: one.n for name, one in audit(human, judge).criteria.items()} == {
        "harm": 2,
        "right": 1,
    }


def test_a_minus_beside_a_plus_is_a_label():
    assert audit(labels("+", "-"), labels("+", "-")).criteria["label"].n == 2


@pytest.mark.parametrize("gap", ["N/A", "None", "null", "NaN", "-"])
def test_other_fields_have_gaps_and_free_text_has_none(gap):
    open_fields = dict.fromkeys(("time", "needs_memory", "probe", "person", "evidence"), gap)
    (item,) = read_items([{"id": 1, "reply": gap, "reference": gap, **open_fields}])
    assert item.model_dump(exclude_defaults=True) == {"id": "1", "reply": gap, "reference": (gap,)}
    (said,) = read_history([{"role": "user", "text": gap, "session": gap, "person": "Nan"}])
    assert (said.text, said.session, said.person) == (gap, None, "Nan")
    open_fields = dict.fromkeys(("layer", "confidence", "valid_to", "scope", "exceptions"), gap)
    (claim,) = read_personas([{"value": "Runs", **open_fields}])[0].claims
    assert claim.model_dump(exclude_defaults=True) == {"value": "Runs"}
    open_fields = dict.fromkeys(("label", "score", "quotes", "signature"), gap)
    (verdict,) = read_verdicts([{"id": 1, "criterion": "a", "status": "failed", **open_fields}])
    assert (verdict.label, verdict.score) == (None, None)
