"""Reaching a scheduler, and making sure that its workers can do our work."""

from collections.abc import Collection
from pkgutil import resolve_name
from typing import Any

from personajudge.core.errors import SetupError
from personajudge.core.version import VERSION

SECONDS_TO_CONNECT = 10.0

INSTALL = f"install personajudge[dask] {VERSION} (in its checkout: pip install '.[dask]')"


def dask_library() -> Any:
    try:
        import distributed
    except ImportError:
        raise SetupError("--scheduler needs Dask, which is not installed", fix=INSTALL) from None
    return distributed


def connect(address: str, security: object = None) -> Any:
    """A client of our own: the user's default client stays what it was."""
    client = type("Client", (dask_library().Client,), {"_reconnect": _give_up})
    try:
        return client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False, security=security)
    except (OSError, ValueError, TypeError) as error:
        raise SetupError(
            f"no Dask scheduler answers at {address} ({error})",
            fix="give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786",
        ) from None


async def _give_up(client: Any) -> None:
    """The run's queues die with the scheduler, and Dask's tries to reconnect log tracebacks."""
    client.scheduler_comm = None
    await client._close()


def fit_workers(client: Any, addresses: Collection[str]) -> list[str]:
    """Those that answer. Asked through the standard library, as they may not have ours."""
    versions = client.run(
        resolve_name, "personajudge.core.version:VERSION", workers=[*addresses], on_error="return"
    )
    for address, version in versions.items():
        if isinstance(version, ImportError):
            problem = f"the worker at {address} has no personajudge ({version})"
        elif isinstance(version, str) and version != VERSION:
            problem = f"the worker at {address} has personajudge {version}, and this is {VERSION}"
        else:
            continue
        raise SetupError(problem, fix=f"on every worker, {INSTALL}, and restart it")
    return [address for address, version in versions.items() if version == VERSION]
