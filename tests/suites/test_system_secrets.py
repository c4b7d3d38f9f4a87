import pytest

from personajudge import Message, SetupError
from personajudge.suites.systems import Probe, run_system

KEY = "q7-made-up-0123456789-a1b2c3d4e5"
HISTORY = [Message(id="m0", role="user", text="I live in Leeds.")]


def fail(text):
    raise RuntimeError(text)


class Careless:
    def __init__(self, slip, api_key=None):
        self.slip = slip
        if slip is None:
            fail(f"cannot use {KEY}")

    def reset(self, person):
        pass

    def ingest(self, session):
        pass

    def search(self, query, k):
        return self.slip()

    def answer(self, query):
        return f"I was refused with {KEY}"


@pytest.fixture(params=["environment", "configuration"])
def run(request, monkeypatch):
    config = {"api_key": KEY} if request.param == "configuration" else {}
    if not config:
        monkeypatch.setenv("SERVICE_TOKEN", KEY)
    probes = [Probe(id="q", text="Where?")]
    return lambda slip: run_system(
        HISTORY, probes, Careless, system_config={"slip": slip, **config}
    )


@pytest.mark.parametrize(
    "slip",
    [
        lambda: fail(f"{KEY} was refused"),
        lambda: fail("x " * 132 + KEY),
        lambda: "x " * 20 + KEY,
        lambda: [{"text": f"Error: {KEY}", "sources": [KEY]}],
    ],
)
def test_what_a_system_raises_or_returns_holds_no_secret(run, caplog, slip):
    shown = run(slip).responses[0].model_dump_json() + caplog.text
    assert "***" in shown
    assert KEY[:5] not in shown


def test_nor_does_its_failure_to_start(run):
    with pytest.raises(SetupError, match=r"cannot use \*\*\*\)"):
        run(None)
