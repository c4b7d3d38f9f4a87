"""Any program as the agent: it is handed a fresh folder, and leaves a persona there."""

import asyncio
import os
import re
import shlex
import signal
import sys
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import json_line
from personajudge.core.masking import masked, secrets_in
from personajudge.core.models.questions import Usage
from personajudge.core.readers import as_yaml, load_document
from personajudge.core.records import FORMAT_VERSION, Message
from personajudge.core.signature import Signature, short_hash
from personajudge.core.temporary import private_folder
from personajudge.reconstruction.agents.checking import checked_claims, without_secrets
from personajudge.reconstruction.agents.llm_prompts import WHAT_COUNTS
from personajudge.reconstruction.agents.protocol import Agent, Draft, Task
from personajudge.reconstruction.agents.results import AgentKind, RunFailure
from personajudge.reconstruction.agents.sources import SCRIPT_SUFFIXES, command_hashes
from personajudge.reconstruction.agents.template import Template

DEFAULT_TIME_LIMIT = 1800.0

INSTRUCTIONS = f"""# Reconstruct a persona

`history.jsonl` holds one person's chats with an assistant, a message a line, oldest first. Read all
of it, and write what it shows about the user to `persona.json`, under the fields of
`template.yaml`. Use nothing outside this folder.

    {{"claims": [{{"field": "work.job", "value": "Works as a nurse", "layer": "profile",
                 "evidence": ["m12"], "quote": "I'm a nurse", "confidence": 0.9,
                 "valid_from": "2025-03-14", "valid_to": null}}]}}

- One fact a claim. `layer` is `profile` if the user stated it, and `persona` if you inferred it.
- `evidence` lists message ids, and `quote` copies the user's words from one of those messages.
- If a fact changed, give the old claim a `valid_to`, and add the new one.
- A habit also has `scope` (when it applies), `exceptions` (a list) and `endorsed` (true if the
  user adopted it).
{WHAT_COUNTS}
"""

_OUTPUT_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".csv", ".tsv", ".xlsx", ".txt", ".md")
_QUOTED_OR_WORD = re.compile(r"""'[^']*'|"[^"]*"|[^\s'";|&<>()]+""")
_UNSEEN = "what a command reads cannot be seen"
_UNREPORTED = "the command did not report it in usage.json"
_LONGEST_TAIL = 2000
_BYTES_MASKED = 50_000


class CommandAgent(Agent):
    kind: AgentKind = "command"

    def __init__(
        self, command: str, template: Template, time_limit: float | None, concurrency: int
    ) -> None:
        if not command.strip():
            raise InputError("the agent command is empty", fix="name a program to run")
        if time_limit is not None and not time_limit > 0:
            raise InputError(f"{time_limit} is no time limit", fix="give it in seconds, above 0")
        self.concurrency = concurrency
        self._template = template
        self._time_limit = time_limit or DEFAULT_TIME_LIMIT
        self._command = _with_scripts_found(command)
        self._secrets = secrets_in(command)
        self._signature: Signature = {
            "model": "external command",
            # A command line can hold a key, so only its hash is written down.
            "command": short_hash(command),
            "scripts": [*command_hashes(command)],
            "prompts": short_hash(INSTRUCTIONS),
        }

    def describe(self) -> Signature:
        return self._signature

    async def reconstruct(self, task: Task) -> Draft:
        with private_folder() as top:
            folder, stdout, stderr = top / "task", top / "stdout.json", top / "stderr"
            self._lay_out(folder, task)
            code = await self._run(task, folder, stdout, stderr)
            usage = without_secrets(_reported_usage(folder / "usage.json"), self._secrets)
            if code is None:
                kind, reason = "timeout", f"it was ended after {self._time_limit:g} seconds"
            elif code:
                how = f"exited with code {code}" if code > 0 else f"was ended by signal {-code}"
                kind, reason = "crash", f"it {how}"
            else:
                try:
                    output = _output(folder, stdout)
                    claims = checked_claims(output, task, output.name, self._secrets)
                    return Draft(claims, None, _UNSEEN, usage=usage)
                except InputError as error:
                    problem = str(error).replace(f"{top}{os.sep}", "")
                    kind, reason = "bad_output", masked(problem, self._secrets)
            if last_words := _tail(stderr, self._secrets):
                reason += f"\nIts stderr ends: {last_words}"
        failure = RunFailure(step="command", kind=kind, reason=reason)
        return Draft(None, None, _UNSEEN, failures=[failure], usage=usage)

    def _lay_out(self, folder: Path, task: Task) -> None:
        # Tags are withheld: a benchmark's extra columns often hold its answers.
        dump = partial(Message.model_dump, mode="json", exclude={"tags"}, exclude_none=True)
        version = {"format_version": FORMAT_VERSION}
        fields = {one.path: one.model_dump(exclude={"path"}) for one in self._template.fields}
        files = {
            "history.jsonl": "".join(json_line(dump(one) | version) for one in task.history),
            "template.yaml": as_yaml({**version, "fields": fields}),
            "INSTRUCTIONS.md": INSTRUCTIONS,
        }
        folder.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8", errors="backslashreplace")

    async def _run(self, task: Task, folder: Path, stdout: Path, stderr: Path) -> int | None:
        """The exit code, or None if time ran out. Nothing that the command started outlives it."""
        variables = {name: value for name, value in os.environ.items() if name != "OLDPWD"} | {
            "PWD": str(folder),
            "PERSONAJUDGE_PERSON": task.person.replace("\0", ""),
            "PERSONAJUDGE_RUN": str(task.run),
        }
        stdin = folder / "INSTRUCTIONS.md"
        # Files and not pipes, which a child that lingers could hold open.
        with stdin.open("rb") as given, stdout.open("wb") as out, stderr.open("wb") as errors:
            process = await asyncio.create_subprocess_shell(
                self._command, given, out, errors, cwd=folder, env=variables, start_new_session=True
            )
        try:
            return await asyncio.wait_for(process.wait(), self._time_limit)
        except TimeoutError:
            return None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)
            await process.wait()


def _with_scripts_found(command: str) -> str:
    """The command runs in another folder, so `python agent.py` needs the script's full path."""

    def absolute(word: re.Match[str]) -> str:
        name = word[0].strip("'\"")
        is_program = "/" in name and word.start() == 0
        is_script = name.endswith(SCRIPT_SUFFIXES)
        # Unlike Path.is_file, this does not raise on a word too long to be a name.
        if not (is_program or is_script) or not os.path.isfile(name):  # noqa: PTH113
            return word[0]
        return word[0] if Path(name).is_absolute() else shlex.quote(str(Path(name).absolute()))

    return _QUOTED_OR_WORD.sub(absolute, command.strip())


def _tail(path: Path, secrets: Collection[str]) -> str:
    """Masked before it is cut, as the cut may fall inside a key or after its name."""
    with path.open("rb") as stream:
        skipped = stream.seek(max(0, path.stat().st_size - _BYTES_MASKED))
        text = masked(stream.read(_BYTES_MASKED).decode(errors="replace"), secrets).strip()
    return "…" * bool(skipped or len(text) > _LONGEST_TAIL) + text[-_LONGEST_TAIL:]


def _output(folder: Path, stdout: Path) -> Path:
    """Printed text counts only if it is JSON: "Done!" would otherwise be read as a claim."""
    for suffix in _OUTPUT_SUFFIXES:
        if (path := folder / f"persona{suffix}").is_file() and path.stat().st_size:
            return path
    with stdout.open("rb") as printed:
        if printed.read(1000).lstrip().startswith((b"{", b"[", b"```")):
            return stdout
    raise InputError(
        "it left no persona",
        fix="have it write persona.json (or .yaml, .txt, .csv) in its folder, or print JSON",
    )


def _reported_usage(path: Path) -> Usage:
    if not path.is_file():
        return Usage(cost=None, cost_reason=_UNREPORTED)
    try:
        usage = Usage.model_validate(load_document(path))
    except (InputError, ValidationError):
        keys = "requests, prompt_tokens, completion_tokens and cost"
        return Usage(cost=None, cost_reason=f"usage.json must hold only numbers for {keys}")
    if usage.cost is None or "cost" not in usage.model_fields_set:
        return usage.model_copy(update={"cost": None, "cost_reason": _UNREPORTED})
    return usage
