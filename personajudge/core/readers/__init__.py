"""Turn users' files into records. Bad input raises InputError, and nothing else.

| Step | Modules |
|---|---|
| A path and its options | `source` |
| Bytes and text, from files, pipes and zips | `files` |
| JSON data | `documents` (JSON, YAML), `objects` (Python objects, data frames) |
| Rows | `tables`, over `csv_files`, `workbooks`, `grids` and `columns` |
| Cells as types and models | `rows`, `times`, `validation` |
| Records | `history` with `chats/`, `personas` with `dumps/`, `items`, `labels`, `cards` |
| A history's replies as items | `logs` |
| Which of the two a source is | `detection` |
"""

from personajudge.core.readers.columns import Columns
from personajudge.core.readers.documents import as_yaml, load_document, read_json_values
from personajudge.core.readers.history import Histories, HistorySource, read_histories, read_history
from personajudge.core.readers.items import ItemSource, read_items, spool_items
from personajudge.core.readers.labels import LabelSource, VerdictSource, read_labels, read_verdicts
from personajudge.core.readers.personas import PersonaSource, read_personas
from personajudge.core.readers.rows import Row
from personajudge.core.readers.source import Source
from personajudge.core.readers.tables import TableSource, read_table
from personajudge.core.readers.validation import LenientModel, validated

__all__ = [
    "Columns",
    "Histories",
    "HistorySource",
    "ItemSource",
    "LabelSource",
    "LenientModel",
    "PersonaSource",
    "Row",
    "Source",
    "TableSource",
    "VerdictSource",
    "as_yaml",
    "load_document",
    "read_histories",
    "read_history",
    "read_items",
    "read_json_values",
    "read_labels",
    "read_personas",
    "read_table",
    "read_verdicts",
    "spool_items",
    "validated",
]
