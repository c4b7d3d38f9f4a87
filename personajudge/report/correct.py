"""A corrected score, for the terminal."""

from collections.abc import Iterator

from personajudge.metaeval.correct.results import CorrectResult, CriterionCorrection, Gap, Mean
from personajudge.report.terminal import figure, print_table, say, span
from personajudge.report.wording import first_ids, names_by_remark, sentence

_GAPS: dict[Gap, str] = {
    "failed": "Failed verdicts, not in the judge's mean",
    "blank": "Blank verdicts, not in the judge's mean",
    "not_applicable": "Not applicable to the judge",
    "missing_from_judge": "Labelled ids that the judge's file lacks, left out",
    "human_blank": "Skipped or left blank by the raters",
    "human_not_applicable": "Not applicable to the raters",
    "ties": "Ties among the raters, scored as the mean of the tied labels",
}


def print_correct(result: CorrectResult) -> None:
    for name, criterion in result.criteria.items():
        print_table(
            f"The mean score that the raters would give on '{name}'",
            ("", "mean", "95% interval", "from"),
            [
                (title, figure(one.mean), span(one.interval), source)
                for title, one, source in _means(criterion)
            ],
        )
        for remark in _remarks(criterion):
            say(remark)
        say()
    for note in result.notes:
        say(note)


def _means(criterion: CriterionCorrection) -> list[tuple[str, Mean, str]]:
    return [
        ("corrected", criterion.corrected, "both"),
        ("judge alone", criterion.judge, f"{criterion.judge.n:,} verdicts"),
        ("labels alone", criterion.labels_only, f"{criterion.labels_only.n:,} labels"),
    ]


def _remarks(criterion: CriterionCorrection) -> Iterator[str]:
    scores = ", ".join(f"{label} = {score:.3g}" for label, score in criterion.label_scores.items())
    yield f"Scores: {scores}."
    if criterion.power == 0:
        yield "The verdicts do not predict these labels, so the labels alone decide."
    elif criterion.power is not None:
        yield f"The verdicts count with a power of {criterion.power:.2f} (0 to 1)."
    if criterion.weighted:
        yield "Labels are weighted by their inclusion probabilities."
    elif criterion.labels_only.n:
        yield "Labels count equally, which is right only for a simple random sample."
    if criterion.cluster != "id":
        yield f"The labels come from {criterion.clusters:,} cluster(s), by {criterion.cluster}."
    for why, ids in criterion.ids.items():
        yield f"{_GAPS[why]}: {len(ids):,} ({first_ids(ids)})."
    if criterion.failed or criterion.blank:
        yield f"With every verdict, the judge's mean could be {span(criterion.judge_bounds)}."
    reasons = ((title, one.reason) for title, one, _ in _means(criterion))
    for reason, titles in names_by_remark(reasons).items():
        yield sentence(f"{', '.join(titles)}: {reason}")
    yield from criterion.notes
