"""Time and peak memory of reading a generated ChatGPT export, zipped and not.

python benchmarks/large_export.py [MEGABYTES]
"""

import json
import random
import resource
import sys
import tempfile
import uuid
import zipfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter, process_time

TURNS = 10
_RANDOM = random.Random(0)
_WORDS = ["".join(_RANDOM.choices("etaoinshrdlué", k=_RANDOM.randint(2, 9))) for _ in range(5000)]
_TEXT = " ".join(_RANDOM.choices(_WORDS, k=200_000))
# A turn: the question, a search, a reply that was retried, and the reply. Sizes are characters.
_STEPS = (("user", 250, True), ("tool", 2000, True), ("assistant", 1200, False))
_STEPS += (("assistant", 1500, True),)


def conversation(started: float) -> dict[str, object]:
    nodes: dict[str, object] = {}
    parent = None
    for step, (role, size, is_active) in enumerate(_STEPS * TURNS):
        key = str(uuid.UUID(int=_RANDOM.getrandbits(128)))
        at = _RANDOM.randrange(len(_TEXT) - size)
        message = {
            "id": key,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": started + step + 0.5,
            "content": {"content_type": "text", "parts": [_TEXT[at : at + size] + " 🙂"]},
            "status": "finished_successfully",
            "metadata": {"model_slug": "a-model", "citations": [], "request_id": key},
            "recipient": "all",
        }
        nodes[key] = {"id": key, "message": message, "parent": parent, "children": []}
        parent = key if is_active else parent
    return {"id": f"c{started:.0f}", "title": "A chat", "mapping": nodes, "current_node": parent}


def write_export(path: Path, size: int) -> None:
    with path.open("w") as stream:
        started = 1.75e9
        while stream.tell() < size:
            stream.write(("," if stream.tell() else "[") + json.dumps(conversation(started)))
            started -= 3600
        stream.write("]")


def measure(path: Path) -> str:
    from personajudge.core.readers import read_history

    wall, cpu = perf_counter(), process_time()
    messages = read_history(path)
    wall, cpu = perf_counter() - wall, process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    characters = sum(len(one.text) for one in messages)
    return (
        f"{path.name}: {path.stat().st_size / 1e6:,.0f} MB, {len(messages):,} messages of "
        f"{characters / 1e6:,.0f}M characters, {wall:.0f} s ({cpu:.0f} s of CPU), "
        f"peak {peak:,.0f} MiB"
    )


def main() -> None:
    megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    with tempfile.TemporaryDirectory() as folder:
        export, zipped = Path(folder, "conversations.json"), Path(folder, "export.zip")
        write_export(export, megabytes * 10**6)
        with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(export, export.name)
        for path in (export, zipped):
            # A fresh process, so that the peak is this file's own.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                print(pool.submit(measure, path).result(), flush=True)


if __name__ == "__main__":
    main()
