"""Audit GPT-4's recorded verdicts on NQ301 against the majority of its human raters."""

from public_data import DATA

from personajudge.metaeval.audit import audit
from personajudge.report import show


def main() -> None:
    folder = DATA / "nq301"
    show(audit(folder / "human_labels.csv", folder / "gpt4_labels.csv", cluster="question"))


if __name__ == "__main__":
    main()
