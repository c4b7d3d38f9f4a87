"""A judge against people, and against deliberately wrong answers, on the `held` parts.

usage: python benchmarks/grade_public.py [--model PROVIDER/NAME] [--base-url URL] [SET...]
"""

import argparse

import public_data

import personajudge
from personajudge.report import Table, show
from personajudge.report.formatting import figure, span

LABELLED = {
    "nq301": ("answer", lambda: public_data.nq301("held")),
    "evouna_nq": ("answer", lambda: public_data.evouna("NQ", "held")),
    "begin": ("grounded", public_data.begin),
    "q2": ("grounded", public_data.q2),
}
# The embedded engine is fitted on every row of these.
FITTED_ON = {"begin", "q2"}
LOCOMO_RUNS = ("wrong_vague", "wrong_specific", "full_context")


def accepted(verdict):
    """A reply that asserts nothing is not accepted; a failed judgment is neither."""
    return None if verdict.status == "failed" else verdict.score == 1


def against_people(rows, decisions):
    people, judge = (
        [
            {"id": row["id"], "cluster": row["cluster"], "label": said}
            for row, said in zip(rows, side, strict=True)
        ]
        for side in ([row["accepted"] for row in rows], decisions)
    )
    return personajudge.audit(people, judge, cluster="cluster").criteria["label"]


def labelled_row(name, engine):
    rubric, load = LABELLED[name]
    rows = load()
    result = personajudge.grade(rows, rubric, **engine)
    found = against_people(rows, [*map(accepted, result.verdicts)])
    skipped = result.criteria[rubric].not_applicable
    return [name, found.n, result.failed, skipped, figure(found.kappa), span(found.kappa_interval)]


def locomo_row(run, engine):
    rows = public_data.locomo_answers(run)
    if run == "full_context":
        rows = [row for row in rows if row["accepted"]]
    found = personajudge.grade(rows, "answer", cluster="cluster", **engine).criteria["answer"]
    return [run, found.n, found.failed, figure(found.mean), span(found.interval)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*LABELLED, *LOCOMO_RUNS])
    parser.add_argument("--model", default="embedded")
    parser.add_argument("--base-url")
    engine = vars(parser.parse_args())
    sets = engine.pop("sets")
    if unknown := set(sets) - {*LABELLED, *LOCOMO_RUNS}:
        parser.error(f"no set {unknown}; there are {', '.join([*LABELLED, *LOCOMO_RUNS])}")
    if engine["model"] == "embedded" and FITTED_ON.intersection(sets):
        print("BEGIN and Q2 were fitted on. fitting/fit_grounded.py cross-validates them.")
        sets = [name for name in sets if name not in FITTED_ON]
    if rows := [labelled_row(name, engine) for name in sets if name in LABELLED]:
        header = ["set", "n", "failed", "asserts nothing", "kappa", "95% interval"]
        show(Table("Agreement with people", header, rows))
    if rows := [locomo_row(name, engine) for name in sets if name in LOCOMO_RUNS]:
        show(Table("LoCoMo answers", ["run", "n", "failed", "accepted", "95% interval"], rows))


if __name__ == "__main__":
    main()
