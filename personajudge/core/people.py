"""Which person a name means, when two files spell it differently or one names nobody."""

from collections.abc import Collection, Iterable

from personajudge.core.text import fold


def match_people(
    names: Collection[str | None], known: Collection[str | None]
) -> dict[str | None, str | None]:
    """For each name, the known person whom it means. A name that means nobody is left out.

    The same spelling wins over one that differs in case, spacing or Unicode form. None is an
    unnamed person: with one person on each side, they are taken for the other.
    """
    if len(names) == len(known) == 1 and None in (*names, *known):
        return dict(zip(names, known, strict=True))
    if all(name in known for name in names):
        return {name: name for name in names}
    spellings = {fold(person): person for person in known if person}
    return {
        name: name if name in known else spellings[fold(name or "")]
        for name in names
        if name in known or fold(name or "") in spellings
    }


def listed_people(people: Iterable[str | None]) -> str:
    """The first few, for a message."""
    names = ["an unnamed person" if one is None else f"'{one}'" for one in people]
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
