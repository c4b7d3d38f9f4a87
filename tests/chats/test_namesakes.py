"""Two people of one name in two WhatsApp files stay two."""

import pytest

from personajudge import InputError, Source, inspect
from personajudge.core.readers import read_history


def folder(tmp_path, chats):
    for day, (name, people) in enumerate(chats.items(), 14):
        lines = (f"{day}/03/2025, 09:30 - {who}: {who} on the {day}th" for who in people.split())
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(lines))
    return tmp_path


@pytest.mark.parametrize(
    ("chats", "people"),
    [
        ({"a.txt": "Ana Ben", "b.txt": "Ben Cara"}, "Ana, Ben (a), Ben (b), Cara"),
        ({"a.txt": "Ana Ben", "b.txt": "Ana Ben"}, "Ana (a), Ana (b), Ben (a), Ben (b)"),
        (
            {"a.txt": "Ana Ben", "b.txt": "Ana Ben", "c.txt": "Ana Cara"},
            "Ana, Ben (a), Ben (b), Cara",
        ),
        (
            {"WhatsApp Chat - Ben/_chat.txt": "Ana Ben", "club.txt": "Ana Ben Cara"},
            "Ana, Ben (WhatsApp Chat - Ben), Ben (club), Cara",
        ),
    ],
)
def test_only_the_phones_owner_is_one_person_across_chats(tmp_path, chats, people):
    assert ", ".join(sorted(inspect(folder(tmp_path, chats)).people)) == people


def test_two_exports_of_one_chat_have_the_same_people(tmp_path):
    folder(tmp_path, {"a.txt": "Ana Ben"})
    later = (tmp_path / "a.txt").read_text() + "\n20/03/2025, 10:00 - Ben: more"
    (tmp_path / "b.txt").write_text(later)
    assert sorted(inspect(tmp_path).people) == ["Ana", "Ben"]


def test_a_shared_name_is_refused_until_the_user_says_who(tmp_path):
    folder(tmp_path, {"a.txt": "Ana Ben", "b.txt": "Ben Cara"})

    def own(subject):
        history = read_history(Source(tmp_path, subject=subject))
        return [(one.person, one.text) for one in history if one.role == "user"]

    with pytest.raises(InputError, match=r"more than one person: 'Ben \(a\)', 'Ben \(b\)'"):
        own("Ben")
    assert own("Ben (b)") == [("Ben (b)", "Ben on the 15th")]
    assert own("Ben (all)") == [("Ben", "Ben on the 14th"), ("Ben", "Ben on the 15th")]
