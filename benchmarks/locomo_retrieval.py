"""The retrieval baselines on LoCoMo's answerable questions, by message. None was tuned on it."""

from tempfile import TemporaryDirectory

from public_data import DATA

from personajudge.report import Table, show
from personajudge.report.formatting import figure
from personajudge.report.views.suites import retrieval_table
from personajudge.suites import locomo

BASELINES = ("recency", "bm25", "dense", "hybrid", "oracle-evidence")


def main():
    data = DATA / "locomo" / "locomo7.json"
    with TemporaryDirectory() as out:
        found = {
            name: locomo.run(
                data, name, out=out, exclude=["adversarial"], search_only=True
            ).retrieval["messages"]
            for name in BASELINES
        }
    show(
        retrieval_table(
            "Ten messages a question", {name: one.overall for name, one in found.items()}
        )
    )
    show(
        Table(
            "Recall@10 by category",
            ["", *found["bm25"].by_category],
            [
                [name, *(figure(ranking.recall[10].mean) for ranking in one.by_category.values())]
                for name, one in found.items()
            ],
        )
    )


if __name__ == "__main__":
    main()
