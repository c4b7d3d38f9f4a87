"""How large an input may be. Each limit is far above real use, and bounds memory and time."""

from personajudge.core.errors import InputError

MOST_FILE_BYTES = 4 * 2**30
MOST_DEPTH = 64
MOST_INTEGER_BITS = 1000
MOST_CELL_CHARACTERS = 2**26

# What YAML aliases may add to a document.
MOST_ALIASED_VALUES = 100_000
MOST_ALIASED_CHARACTERS = 2**26

# A small archive is harmless however well it packs.
MOST_ZIP_EXPANSION = 200
ALWAYS_UNZIPPED_BYTES = 2**24

# The first is Excel's own. Blank cells above and to the left of the last filled one count.
MOST_SHEET_ROWS = 2**20
MOST_SHEET_CELLS = 20_000_000
# A workbook stores a text once however many cells show it.
MOST_SHEET_CHARACTERS = 2**30


def too_large(file: str, what: str = "this") -> InputError:
    return InputError(
        f"{what} is larger than the limit of {MOST_FILE_BYTES / 2**30:g} GiB",
        file=file,
        fix="split it, such as by person",
    )


def too_deep(file: str | None, row: int | None = None) -> InputError:
    return InputError(
        f"values nest more than {MOST_DEPTH} levels deep", file=file, row=row, fix="flatten them"
    )
