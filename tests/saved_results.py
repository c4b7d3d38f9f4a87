"""A result through its JSON and into a report."""

import json

from personajudge import write_report
from personajudge.report.saved import read_saved


def report_from_json(result, folder, has_table=True):
    """The Markdown of the saved result. It must be read back whole, and make a page too.

    So must the same result as it was saved before results said their kind.
    """
    saved, content = folder / "saved-result.json", result.model_dump(mode="json")
    for document in (result.model_dump(mode="json", exclude=_added_keys(result)), content):
        saved.write_text(json.dumps(document))
        found = read_saved(saved)
        assert (type(found), found.model_dump(mode="json")) == (type(result), content)
    page = write_report(saved, folder / "saved.html").read_text(encoding="utf-8")
    assert ("<table" in page) == has_table
    return write_report(saved, folder / "saved.md").read_text(encoding="utf-8")


def _added_keys(result):
    """`compare` and `inspect` always gave a kind."""
    return set() if type(result).model_fields["kind"].is_required() else {"kind"}
