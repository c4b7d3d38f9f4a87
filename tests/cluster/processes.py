"""A real Dask scheduler and its workers, each a process that listens on loopback only."""

import json
import multiprocessing
import os
import signal
import time
from importlib import import_module
from itertools import count
from pathlib import Path

import dask
import distributed

from personajudge.core.models.embedded import EmbeddedModels

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
EMBEDDED = "embedded.txt"
# The slow imports are made once, and not by each process.
FORKS = multiprocessing.get_context("forkserver")
PRELOADED = ["distributed", "personajudge.reconstruction.agents"]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Processes:
    def __init__(self, folder):
        FORKS.set_forkserver_preload(PRELOADED)
        self.folder = folder
        self.cache = folder / "cache-of-the-workers"
        self.log = folder / "log"
        self.workers = []
        file = folder / "scheduler.json"
        self.scheduler = self._start("dask_scheduler", "--port", "0", "--scheduler-file", file)
        try:
            wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
            self.address = json.loads(file.read_text())["address"]
            self.client = distributed.Client(self.address, set_as_default=False)
        except BaseException:
            self.scheduler.kill()
            raise

    def have_workers(self, wanted):
        self.workers = [one for one in self.workers if one.is_alive()]
        while len(self.workers) > wanted:
            self.kill_a_worker()
        while len(self.workers) < wanted:
            flags = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder]
            self.workers.append(self._start("dask_worker", self.address, *flags))
        wait_until(lambda: len(self.client.nthreads()) == wanted)

    def embedded(self):
        """What workers were asked to embed since the last look, a call a line."""
        file = self.folder / EMBEDDED
        calls = file.read_text().splitlines() if file.exists() else []
        file.write_text("")
        return calls

    def tasks(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    def kill_a_worker(self):
        worker = self.workers.pop()
        worker.kill()
        worker.join()

    def close(self):
        self.client.close()
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.join()

    def _start(self, program, *arguments):
        flags = [*map(str, arguments), *LOOPBACK]
        process = FORKS.Process(target=_run, args=(program, flags, self.log, self.cache))
        process.start()
        return process


def _run(program, flags, log, cache):
    os.chdir(log.parent)
    with log.open("a") as stream:
        os.dup2(stream.fileno(), 2)
    os.environ["PERSONAJUDGE_CACHE"] = str(cache)
    EmbeddedModels.embed = _with_faults(EmbeddedModels.embed)
    dask.config.set({"distributed.worker.profile.enabled": False})
    import_module(f"distributed.cli.{program}").main(flags)


def _with_faults(embed):
    """On a worker, a word in the text sets off the fault that a test wants."""

    def faulty(models, texts, *more):
        said = repr(texts)
        with Path(EMBEDDED).open("a") as calls:
            print(said, file=calls)
        if "Fatal" in said or ("Once" in said and not Path("died").exists()):
            Path("died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if "Faulty" in said:
            raise ZeroDivisionError("on a worker")
        for turn in count() if "Endless" in said else ():
            embed(models, [f"Turn {turn}"])
            time.sleep(0.05)
        return embed(models, texts, *more)

    return faulty
