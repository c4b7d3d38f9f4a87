"""A result through its JSON and into a report."""

import json

from personajudge import write_report
from personajudge.report.saved import read_saved


def report_from_json(result, folder):
    """The Markdown of the saved result. It must be read back whole, and make a page too."""
    saved, content = folder / "saved-result.json", result.model_dump(mode="json")
    saved.write_text(json.dumps(content))
    found = read_saved(saved)
    assert (type(found), found.model_dump(mode="json")) == (type(result), content)
    assert "<table" in write_report(saved, folder / "saved.html").read_text(encoding="utf-8")
    return write_report(saved, folder / "saved.md").read_text(encoding="utf-8")
