"""Results as people read them: in the terminal, as Markdown, as a page, or as CSV."""

from personajudge.report.blocks import Table
from personajudge.report.wording import printable

__all__ = ["Table", "printable", "show"]


def show(result: object, **options: object) -> None:
    """Print a result, or a `Table`, to the terminal.

    Args:
        result: What `score`, `grade`, `audit` or another function returned.
        **options: `details` of an audit, `history` of `derive`, or `verb` of the cache.
    """
    from personajudge.report.printers import print_result
    from personajudge.report.terminal import print_table

    if isinstance(result, Table):
        print_table(result.title, result.header, result.rows, text_columns=result.text_columns)
    else:
        print_result(result, **options)
