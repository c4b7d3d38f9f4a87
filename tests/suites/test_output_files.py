import json

from personajudge.core.records import Message
from personajudge.suites.output_files import output_file, write_result


def test_half_of_a_character_does_not_lose_a_result(tmp_path):
    with output_file(tmp_path / "result.json") as stream:
        write_result(stream, Message.model_construct(id="1", role="user", text="é \ud83d"))
    assert json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))["text"] == "é \ud83d"
