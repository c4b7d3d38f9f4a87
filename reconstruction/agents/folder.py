"""The output folder: run-N/<person>.json, and nothing that `score` would trip over."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, real_path
from personajudge.core.outputs import Output, clear_drafts, document_of, prepare_folder, saved
from personajudge.core.records import FORMAT_VERSION, Claim
from personajudge.core.signature import short_hash
from personajudge.reconstruction.agents.results import PersonRun, ReconstructResult

SUMMARY = ".reconstruct.json"

_RUN_FOLDER = re.compile(r"run-[1-9]\d*")
_PLAIN_NAME = re.compile(r"\w(?:[\w .@+-]*\w)?")
# Devices on Windows, and the one name that the persona reader skips.
_RESERVED = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d|readme)(?:\..*)?")
_MOST_NAME_BYTES = 120
_PERSONA = document_of("a persona", lambda found: found["run"]["status"] == "incomplete")
_ELSEWHERE = "name a new or empty folder with --out, or move this away"


def file_names(people: Collection[str]) -> dict[str, str]:
    """The person's own name where every file system takes it; else its letters and a hash."""
    spellings = Counter(map(_as_a_disk_sees_it, people))
    names = {}
    for person in people:
        is_plain = _PLAIN_NAME.fullmatch(person) and not _RESERVED.fullmatch(person)
        is_unique = spellings[_as_a_disk_sees_it(person)] == 1
        if is_plain and is_unique and len(person.encode()) <= _MOST_NAME_BYTES:
            names[person] = f"{person}.json"
        else:
            letters = "_".join(re.findall(r"\w+", person))[:24] or "person"
            names[person] = f"{letters}-{short_hash(person)}.json"
    return names


class OutputFolder:
    def __init__(self, path: PathArg, force: bool) -> None:
        self.path = Path(path)
        self._force = force

    def earlier_runs(
        self, setup: str, histories: Mapping[str, str], planned: Collection[str]
    ) -> dict[str, PersonRun]:
        """Runs already here, by file. Raises InputError if new ones would mix with other files.

        `histories` holds each person's hash, and `planned` the files about to be written.
        """
        try:
            found = {file: self._record(file) for file in self._files()}
            prepare_folder(self.path)
            for folder in _visible(self.path):
                clear_drafts(folder)
        except OSError as error:
            raise InputError(
                f"cannot use this as a folder ({error.strerror})", file=self.path, fix=_ELSEWHERE
            ) from None
        outdated = []
        for file, record in found.items():
            if record.status == "incomplete" and file in planned:
                continue
            if record.setup != setup:
                problem = "this was made by another agent, model, template or version"
            elif record.history != histories.get(record.person, record.history):
                problem = "this was made from another history"
            else:
                continue
            if not (self._force and file in planned):
                fix = _ELSEWHERE + "; --force makes it anew" * (file in planned)
                raise InputError(problem, file=self.path / file, fix=fix)
            outdated.append(file)
        # Now, so that no failure leaves the runs of two agents side by side.
        for file in outdated:
            (self.path / file).unlink()
            del found[file]
        return found

    def write_run(self, file: str, record: PersonRun, claims: Sequence[Claim]) -> None:
        Output(self.path / file, _PERSONA).write_json(
            {
                "format_version": FORMAT_VERSION,
                "person": record.person,
                "claims": [one.model_dump(mode="json", exclude_defaults=True) for one in claims],
                "run": record.model_dump(mode="json", exclude={"kept"}),
            },
        )

    def write_summary(self, result: ReconstructResult) -> None:
        """The only trace of a failed run, which has no file of its own. So those of others stay."""
        ours = {(one.run, one.person) for one in result.runs}
        others = (one for one in _failed_runs(self.path) if (one.run, one.person) not in ours)
        result = result.model_copy(update={"runs": (*result.runs, *others)})
        Output(self.path / SUMMARY, saved(ReconstructResult), force=True).write_json(result)

    def _files(self) -> Iterator[str]:
        for folder in _visible(self.path) if self.path.exists() else ():
            if not folder.is_dir() or not _RUN_FOLDER.fullmatch(folder.name):
                raise _not_ours(folder)
            yield from (f"{folder.name}/{one.name}" for one in _visible(folder))

    def _record(self, file: str) -> PersonRun:
        path = self.path / file
        if not path.is_file():
            raise _not_ours(path)
        try:
            return PersonRun.model_validate(json.loads(path.read_bytes())["run"])
        except (ValueError, LookupError, TypeError, RecursionError):
            raise _not_ours(path) from None


def failed_people(run_folder: Path) -> list[str]:
    """Those whose run failed, or had not ended when the summary was written."""
    folder = real_path(run_folder)
    return [one.person for one in _failed_runs(folder.parent) if f"run-{one.run}" == folder.name]


def _failed_runs(out: Path) -> list[PersonRun]:
    try:
        summary = ReconstructResult.model_validate(json.loads((out / SUMMARY).read_bytes()))
    except (OSError, ValueError):
        return []
    return [one for one in summary.runs if one.status == "failed"]


def _visible(folder: Path) -> list[Path]:
    return sorted(one for one in folder.iterdir() if not one.name.startswith("."))


def _not_ours(path: Path) -> InputError:
    return InputError(
        "this is in the output folder, and `reconstruct` did not write it",
        file=path,
        fix=_ELSEWHERE,
    )


def _as_a_disk_sees_it(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
