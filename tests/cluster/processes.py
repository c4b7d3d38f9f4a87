"""A real Dask scheduler and its workers, each a process that listens on loopback only."""

import json
import multiprocessing
import os
import time
from importlib import import_module

import dask
import distributed

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
WORKERS_KEY = "key-of-the-workers"
# The slow imports are made once, and not by each process.
FORKS = multiprocessing.get_context("forkserver")
PRELOADED = ["distributed", "personajudge.judge.judges", "personajudge.core.models.llm.transport"]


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

    def have_workers(self, count):
        while len(self.workers) > count:
            self.kill_a_worker()
        while len(self.workers) < count:
            flags = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder]
            self.workers.append(self._start("dask_worker", self.address, *flags))
        wait_until(lambda: len(self.client.nthreads()) == count)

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
    for name in [one for one in os.environ if one.startswith("OPENAI_")]:
        del os.environ[name]
    os.environ.update(OPENAI_API_KEY=WORKERS_KEY, PERSONAJUDGE_CACHE=str(cache))
    dask.config.set({"distributed.worker.profile.enabled": False})
    import_module(f"distributed.cli.{program}").main(flags)
