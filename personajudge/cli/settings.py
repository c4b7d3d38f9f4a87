"""`personajudge.toml` on the command line: finding it, what applies of it, and what it may do.

A file that `--settings` names is trusted like flags. One that is merely found may have come with
somebody else's repository, so it never directs a key, joins a cluster or writes outside its folder.
"""

import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from personajudge.cli.flags import Arguments, Decorator, Flag, flag_name
from personajudge.cli.process import tell
from personajudge.core.errors import InputError
from personajudge.core.files import real_path
from personajudge.core.options import EMBEDDED
from personajudge.suites.options import EXTRACTIVE

FILE_NAME = "personajudge.toml"

_FLAGS = {
    "settings": Flag(Path, "FILE", f"Read and trust this file. Default: {FILE_NAME}, if here."),
    "no_settings": Flag(bool, "", "Read no settings file."),
}

# These mean different things to different commands, so each command says which it takes.
_OPT_IN = {"model", "rubric", "history"}
_PRICES = {"input_price", "output_price"}
# True of the file's model, and of no other.
_OF_ITS_MODEL = {"base_url", "api_key_env", "context_tokens", *_PRICES}
# Every other setting is about asking an LLM.
_WITHOUT_AN_LLM = {"cache_dir", "model_dir", "scheduler", *_OPT_IN}
# With one of these flags, neither engine does the command's work.
_NO_ENGINE = ("judge", "matcher", "agent", "agent_command", "probes", "verdicts", "search_only")
# `concurrency` limits the code that these name, too. An agent's shell command runs alone.
_USERS_CODE = ("judge", "matcher", "agent", "checks")

# litellm takes a name such as huggingface/https://host for the server's address.
_PLAIN_MODEL = re.compile(r"[\w.@+/-]+(:[\w.:-]+)?")
_TRUST = f"you trust the file, name it: --settings {FILE_NAME}"


def with_settings(
    *keys: str, unless: Mapping[str, Callable[[Arguments], bool]] | None = None
) -> Decorator:
    """Fill the flags that were not given from the settings file. Stands above other decorators.

    Args:
        *keys: Which of `model`, `rubric` and `history` the command takes from the file.
        unless: For any of those, a test of the filled arguments that leaves it out after all.
    """

    def prepare(arguments: Arguments, given: Arguments) -> Arguments:
        if not (file := _chosen_file(**given)):
            return arguments
        from personajudge.settings_file import read_settings

        held = read_settings(file)
        # A key counts only if the command has its flag, and the flag was not given.
        offered = {key: one for key, one in held.items() if arguments.get(key, False) is None}
        unwanted = (_OPT_IN - set(keys)) | _displaced(arguments)
        for key, is_unwanted in (unless or {}).items():
            if key in offered and is_unwanted(arguments | offered):
                unwanted.add(key)
        used = _without(offered, unwanted)
        used = _without(used, _not_for_these_llms(file, held, used, arguments))
        _announce(file, used, left_out=_without(offered, used))
        return arguments | (used if "settings" in given else _restricted(used, arguments))

    return lambda command: command.with_flags("Settings", _FLAGS, prepare)


def require(given: Arguments, argument: str) -> None:
    """For an argument that typer cannot insist on, since the file may hold it."""
    if (key := argument.lstrip("-").lower()) not in given:
        raise InputError(
            f"no {key} was given", fix=f'give {argument}, or write {key} = "..." in {FILE_NAME}'
        )


def _chosen_file(settings: Path | None = None, no_settings: bool = False) -> Path | None:
    """Parent folders are not searched: a file there is easily forgotten, or somebody else's."""
    if settings and no_settings:
        raise InputError("--settings and --no-settings are both given", fix="leave one out")
    if settings or no_settings:
        return settings
    return Path(FILE_NAME) if os.path.isfile(FILE_NAME) else None  # noqa: PTH113 (never raises)


def _without(settings: Arguments, keys: Collection[str]) -> Arguments:
    return {key: one for key, one in settings.items() if key not in keys}


def _displaced(flags: Arguments) -> set[str]:
    """The keys that give way to a flag of another name."""
    if any(flags.get(name) for name in _NO_ENGINE):
        return {"model", "scheduler"}
    # Both ask for the embedded engine, which may be on the panel already.
    if flags.get("escalate") or (flags.get("layer") and EMBEDDED not in (flags.get("panel") or ())):
        return {"model"}
    return set()


def _not_for_these_llms(file: Path, held: Arguments, used: Arguments, flags: Arguments) -> set[str]:
    """The keys that describe another model or server than the run's, or an LLM when it has none."""
    its_model = held.get("model")
    llms = _llms(flags | used)
    others = [name for name in llms if its_model not in (None, name)]
    left_out = set(_OF_ITS_MODEL) if others == llms else set()
    if others and (shared := sorted((_OF_ITS_MODEL - left_out) & used.keys())):
        raise InputError(
            f"this is for {its_model}, but would hold for {others[0]} too",
            file=file,
            field=shared[0],
            fix=f"give {flag_name(shared[0])} if it is right for both; else add --no-settings",
        )

    server, its_server = (one.get("base_url") or "" for one in (flags, held))
    if server and (its_model or its_server) and server.rstrip("/") != its_server.rstrip("/"):
        left_out.add("api_key_env")

    # A suite's answerer has a server, key and window of its own, but shares the prices and limits.
    answerer = flags.get("answerer")
    if answerer in (None, EMBEDDED, EXTRACTIVE):
        for_code = {"concurrency"} if any(map(flags.get, _USERS_CODE)) else set()
        return left_out if llms else used.keys() - _WITHOUT_AN_LLM - for_code
    return left_out if its_model in (None, answerer) else left_out | _PRICES


def _llms(arguments: Arguments) -> list[str]:
    """The LLMs that will judge."""
    from personajudge.core.plugins import has_module

    beside = [arguments.get("judge"), arguments.get("escalate"), *(arguments.get("panel") or ())]
    # With no such module, llama3:latest can be a model.
    named = [one for one in beside if one and not has_module(one)]
    return [name for name in (arguments.get("model"), *named) if name and name != EMBEDDED]


def _announce(file: Path, used: Arguments, left_out: Collection[str]) -> None:
    """The model and the server are spelt out, since the user's texts go there."""
    shown = {key: key for key in used}
    if "model" in used:
        shown["model"] = f"model {used['model']}"
    if "base_url" in used:
        shown["base_url"] = f"base_url {used['base_url'].partition('?')[0]}"
    if used:
        tell(f"Using {file}: {', '.join(shown.values())}.")
    if left_out:
        tell(f"Not used here, from {file}: {', '.join(left_out)}.")


def _restricted(used: Arguments, flags: Arguments) -> Arguments:
    """The settings of a file that was merely found, less the power to send a key anywhere new."""
    from personajudge.core.models.llm.target import NO_KEY

    filled = flags | used
    model, server, cache = filled.get("model"), filled.get("base_url"), used.get("cache_dir")
    providers = {name.partition("/")[0] for name in _llms(filled)}
    usual_variables = {f"{name.upper()}_API_KEY" for name in providers}
    if not server and usual_variables == {used.get("api_key_env")}:
        used = _without(used, ["api_key_env"])  # The provider gets that key anyway.
    has_named_key = flags.get("api_key_env") is not None
    goes_to_provider = model != EMBEDDED and not server
    refusals = [
        ("api_key_env", True, "choose which of your variables is sent as a key"),
        ("scheduler", True, "name a cluster, whose members get your texts and can run code here"),
        ("base_url", has_named_key, "say where the key of --api-key-env goes"),
        # Anyone can have a host at Azure, and litellm signs in to it without a key.
        ("base_url", providers & {"azure", "azure_ai"}, "say where your Azure login goes"),
        ("model", has_named_key and goes_to_provider, "say who gets --api-key-env's key"),
        ("model", model and not _PLAIN_MODEL.fullmatch(model), "name a model by an address"),
        ("cache_dir", cache and _leaves_the_folder(cache), "put the cache outside its folder"),
    ]
    for key, applies, what in refusals:
        if key in used and applies:
            raise InputError(
                f"a settings file that is merely found may not {what}",
                file=FILE_NAME,
                field=key,
                fix=f"if {_TRUST}; or give {flag_name(key)} yourself, or --no-settings",
            )
    if "base_url" not in used:
        return used
    tell(f"That server gets no key. If it needs one, and {_TRUST}")
    return used | {"api_key": NO_KEY}


def _leaves_the_folder(cache_dir: Path) -> bool:
    """The database is what is written and pruned, and it can be a link by itself."""
    places = (cache_dir, cache_dir / "cache.db")
    return not all(real_path(one).is_relative_to(real_path(".")) for one in places)
