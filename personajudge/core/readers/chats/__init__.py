"""Chat exports and published conversations, told apart by their content."""

HISTORY_FORMATS = (
    *("chatgpt", "claude", "openai", "sharegpt", "sillytavern", "whatsapp", "telegram"),
    *("locomo", "realtalk", "halumem", "longmemeval"),
)
