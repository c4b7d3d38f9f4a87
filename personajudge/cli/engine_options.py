"""The flags of every command that asks a model, declared once."""

from pathlib import Path

from personajudge.cli.flags import Command, Flag, with_keywords

_FLAGS: dict[str, Flag] = {
    "model": (str, "NAME", "embedded (the default), or any LLM as PROVIDER/NAME."),
    "base_url": (str, "URL", "The LLM's server, if it is not the provider's own."),
    "api_key_env": (str, "NAME", "The variable with its key. Default: PERSONAJUDGE_API_KEY."),
    "cache_dir": (Path, "DIR", "Where results are kept. Also PERSONAJUDGE_CACHE."),
    "model_dir": (Path, "DIR", "Local copies of the embedded models. Also PERSONAJUDGE_MODEL_DIR."),
    "concurrency": (int, "N", "Most requests in flight. Default: 8."),
    "temperature": (float, "T", "Default: 0, or none where the model rejects it."),
    "max_tokens": (int, "N", "The cap on each reply. Default: fitted to the question."),
    "context_tokens": (int, "N", "The LLM's context window. Default: as listed, else 8192."),
    "timeout": (float, "SECONDS", "For each request. Default: 120."),
    "output_mode": (str, "MODE", "auto, json_schema, tools, json or prompt."),
    "offline": (bool, "", "Take the LLM's answers from the cache only; a miss fails."),
    "max_cost": (float, "USD", "The most that this run may spend. Run again to resume."),
    "input_price": (float, "USD", "For a million prompt tokens, if the price is not listed."),
    "output_price": (float, "USD", "For a million reply tokens, if the price is not listed."),
    "requests_per_minute": (int, "N", "Most requests to each LLM in any minute."),
    "tokens_per_minute": (int, "N", "Most tokens to and from each LLM in any minute."),
}
_SCHEDULER: dict[str, Flag] = {
    "scheduler": (str, "ADDRESS", "Spread the work, and send the text, to this Dask cluster."),
}


def with_engine_options(command: Command) -> Command:
    """Turn the command's `**engine` into flags. Only those that were given are passed on."""
    return with_keywords(command, _FLAGS, "Model")


def with_scheduler_option(command: Command) -> Command:
    """For a command that can spread its work."""
    return with_keywords(command, _SCHEDULER, "Model")
