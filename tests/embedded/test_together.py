"""Many cases share the models' calls."""

from personajudge.judge.embedded.shared import ask_together


def test_each_pair_is_asked_once_in_calls_of_bounded_size_and_groups_keep_their_order():
    calls = []

    def joined(pairs):
        calls.append(len(pairs))
        return ["".join(pair) for pair in pairs]

    many = [("n", str(number)) for number in range(5000)]
    found = ask_together(joined, [[("n", "7"), ("a", "b")], [], many])
    assert found == [["n7", "ab"], [], [f"n{number}" for number in range(5000)]]
    assert calls == [4096, 905]
