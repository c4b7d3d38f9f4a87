"""What a result is shown as, whatever the medium."""

from collections.abc import Iterable, Sequence


class Table:
    """The first `text_columns` are words, set left. The rest are figures, set right."""

    def __init__(
        self,
        title: str,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        *,
        text_columns: int = 1,
    ) -> None:
        self.title = title
        self.header = tuple(header)
        self.rows = tuple(tuple(map(str, row)) for row in rows)
        self.text_columns = text_columns
