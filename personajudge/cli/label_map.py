"""The values of `--map`."""

from personajudge.core.errors import InputError


def parse_map(renames: list[str]) -> dict[str, str]:
    label_map: dict[str, str] = {}
    for rename in renames:
        if rename.count("=") != 1:
            raise InputError(
                f"cannot read --map '{rename}'",
                fix="give one FROM=TO each time, such as --map correct=yes --map omission=no",
            )
        old, new = rename.split("=")
        if label_map.setdefault(old, new) != new:
            raise InputError(f"the map renames '{old}' twice", fix="give each label one new name")
    return label_map
