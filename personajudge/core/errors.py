"""Errors that a user can mend. The command prints them without a traceback and exits with 2."""

from os import PathLike


class PersonaJudgeError(Exception):
    """A problem, with the way out."""

    def __init__(self, problem: str, *, fix: str | None = None) -> None:
        super().__init__(problem)
        self.problem = problem
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.problem}\nFix: {self.fix}" if self.fix else self.problem


class SetupError(PersonaJudgeError):
    """A model, key, server or cache is not usable."""


class InputError(PersonaJudgeError):
    """A file or argument is wrong. `row` counts from 1, as an editor or spreadsheet does."""

    def __init__(
        self,
        problem: str,
        *,
        fix: str | None = None,
        file: str | PathLike[str] | None = None,
        row: int | None = None,
        field: str | None = None,
    ) -> None:
        super().__init__(problem, fix=fix)
        self.file = None if file is None else str(file)
        self.row = row
        self.field = field

    def __str__(self) -> str:
        place = [
            self.file,
            None if self.row is None else f"row {self.row}",
            None if self.field is None else f"field '{self.field}'",
        ]
        prefix = ", ".join(part for part in place if part)
        return f"{prefix}: {super().__str__()}" if prefix else super().__str__()
