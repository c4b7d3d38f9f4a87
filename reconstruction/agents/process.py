"""Running a shell command so that nothing it started outlives it."""

import asyncio
import os
import signal
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from personajudge.core.masking import masked

_LONGEST_TAIL = 2000
_BYTES_MASKED = 50_000


async def run_command(
    command: str,
    folder: Path,
    variables: Mapping[str, str],
    *,
    stdin: Path,
    stdout: Path,
    stderr: Path,
    time_limit: float,
) -> int | None:
    """The exit code, or None if time ran out. Files, unlike pipes, cannot be held open on us."""
    inherited = {name: value for name, value in os.environ.items() if name != "OLDPWD"}
    with stdin.open("rb") as given, stdout.open("wb") as out, stderr.open("wb") as errors:
        process = await asyncio.create_subprocess_shell(
            command,
            cwd=folder,
            env={**inherited, "PWD": str(folder), **variables},
            stdin=given,
            stdout=out,
            stderr=errors,
            start_new_session=True,
        )
    try:
        return await asyncio.wait_for(process.wait(), time_limit)
    except TimeoutError:
        return None
    finally:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        await process.wait()


def tail(path: Path, secrets: Collection[str]) -> str:
    """Masked before it is cut, as the cut may fall inside a key or after its name."""
    with path.open("rb") as stream:
        skipped = stream.seek(max(0, path.stat().st_size - _BYTES_MASKED))
        text = masked(stream.read(_BYTES_MASKED).decode(errors="replace"), secrets).strip()
    return "…" * bool(skipped or len(text) > _LONGEST_TAIL) + text[-_LONGEST_TAIL:]
