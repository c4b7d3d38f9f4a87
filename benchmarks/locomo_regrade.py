"""Three published LoCoMo runs under one judge, beside the verdicts that they came with.

The judge's rules were written with two of the seven conversations in view, so the other five
are also given apart. Engine options are KEY=VALUE arguments, such as model=openai/gpt-4o.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from public_data import DATA, LOCOMO_SEEN

from personajudge.report import Table, show
from personajudge.report.formatting import figure, span
from personajudge.suites import locomo

RUNS = ("full_context", "zep", "memobase")


def held_out(path, folder):
    run = json.loads(path.read_text(encoding="utf-8"))
    groups = run.get("detailed_results", run).items()
    kept = {key: rows for key, rows in groups if int(key.rpartition("_")[2]) not in LOCOMO_SEEN}
    copy = Path(folder) / path.name
    copy.write_text(json.dumps(kept), encoding="utf-8")
    return copy


def report(title, paths, engine):
    data = DATA / "locomo" / "locomo7.json"
    results = {path.stem: locomo.score(path, data=data, **engine) for path in paths}
    (signature,) = {one.signature["id"] for one in results.values()}
    show(
        Table(
            f"{title}, signature {signature}",
            ["run", "n", "failed", "accuracy", "95% interval", "token F1", "recorded"],
            [
                [
                    name,
                    one.overall.accuracy.n,
                    one.failed,
                    figure(one.overall.accuracy.mean),
                    span(one.overall.accuracy.interval),
                    figure(one.overall.token_f1.mean),
                    figure(one.overall.recorded.mean),
                ]
                for name, one in results.items()
            ],
        )
    )
    first = results[RUNS[0]]
    show(
        Table(
            "Accuracy by category",
            ["run", *first.by_category],
            [
                [name, *(figure(scores.accuracy.mean) for scores in one.by_category.values())]
                for name, one in results.items()
            ],
        )
    )
    for reason, count in first.exclusions.items():
        print(f"Excluded: {count} {reason}.")
    print()


def main(*options):
    engine = dict(option.split("=", 1) for option in options)
    paths = [DATA / "locomo" / "runs" / f"{name}.json" for name in RUNS]
    report("All seven conversations", paths, engine)
    with TemporaryDirectory() as folder:
        report("The five held out", [held_out(path, folder) for path in paths], engine)


if __name__ == "__main__":
    main(*sys.argv[1:])
