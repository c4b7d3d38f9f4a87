"""Results as people read them.

`kinds` finds a result's view, in `views`. A view gives `blocks`: text, tables and plots.
`terminal`, `markdown` and `page` render the blocks, and `writing` puts them in a file.
"""

from personajudge.report.blocks import Table
from personajudge.report.formatting import printable

__all__ = ["Table", "printable", "show"]


def show(result: object, **options: object) -> None:
    """Print a result as its command does, or print a `Table`.

    Args:
        result: What `score`, `grade`, `audit` or another function returned.
        **options: `details` of an audit, `history` of `derive`, or `verb` of the cache.
    """
    # Imported here, since every command imports this package, even for --help.
    from personajudge.report.kinds import blocks_of
    from personajudge.report.terminal import print_blocks

    print_blocks([result] if isinstance(result, Table) else blocks_of(result, **options))
