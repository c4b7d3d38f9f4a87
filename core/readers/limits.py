"""How large an input may be. Each limit is far above real use, and bounds memory and time."""

MOST_FILE_BYTES = 8 * 2**30
MOST_ZIP_EXPANSION = 200
