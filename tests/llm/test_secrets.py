import base64
import logging
import traceback

import pytest
from llm.asking import PASS, ask, question
from scripted_server import content, error, in_turn

from personajudge.core.errors import InputError, SetupError
from personajudge.core.models.settings import engine_settings

SECRET = "hunter2-0123456789"


@pytest.fixture(params=["setting", "environment", "named", "login", "query"])
def options(request, server, monkeypatch):
    """Each place that a credential can be given in."""
    if request.param == "environment":
        monkeypatch.setenv("PERSONAJUDGE_API_KEY", SECRET)
    if request.param == "named":
        monkeypatch.setenv("GATEWAY", SECRET)
    return {
        "setting": {"api_key": SECRET},
        "environment": {},
        "named": {"api_key_env": "GATEWAY"},
        "login": {"base_url": server.url.replace("//", f"//mina:{SECRET}@")},
        "query": {"base_url": f"{server.url}?token={SECRET}"},
    }[request.param]


def test_a_credential_reaches_the_server(engine, server, options):
    ask(engine(**options))
    login = base64.b64encode(f"mina:{SECRET}".encode()).decode()
    assert (server.request_paths[0], server.request_headers[0]["authorization"]) in [
        ("/v1/chat/completions", f"Bearer {SECRET}"),
        ("/v1/chat/completions", f"Basic {login}"),
        (f"/v1/chat/completions?token={SECRET}", "Bearer none"),
    ]


def test_settings_and_their_errors_show_no_credential(options):
    assert SECRET not in repr(engine_settings(model="openai/judge", **options))
    with pytest.raises(InputError) as refusal:
        engine_settings(model="openai/judge", max_cost=-1, **options)
    assert SECRET not in "".join(traceback.format_exception(refusal.value))


def test_no_credential_is_shown_logged_or_stored(engine, server, cache, options, caplog):
    caplog.set_level(logging.DEBUG)
    echo = f"You sent {SECRET}."
    server.script = in_turn(content(PASS), error(400, echo), error(401, echo))

    model = engine(**options)
    answer = ask(model)
    failure = ask(engine(**options), question("second"))
    with pytest.raises(SetupError) as stop:
        ask(engine(**options), question("third"))

    assert model.describe()["endpoint"] == server.url
    assert "You sent ***." in failure.reason
    assert "You sent ***." in stop.value.problem
    assert stop.value.__context__ is None
    stored = b"".join(path.read_bytes() for path in cache.directory.iterdir())
    assert answer.served_by.encode() in stored
    assert SECRET.encode() not in stored
    assert SECRET not in "".join(traceback.format_exception(stop.value))
    assert SECRET not in caplog.text
    assert base64.b64encode(f"mina:{SECRET}".encode()).decode() not in caplog.text


def test_the_query_tells_servers_apart_but_a_new_key_in_it_does_not(engine, server, cache):
    queries = ["", "?deployment=a", "?deployment=b", f"?k={SECRET}", "?routing_key=a"]
    models = [engine(base_url=server.url + one) for one in queries]
    assert [ask(one).cached for one in models] == [False] * 5
    assert len({one.describe()["endpoint"] for one in models}) == 5
    assert SECRET not in str(models[3].describe())
    assert not any(SECRET.encode() in path.read_bytes() for path in cache.directory.iterdir())
    for query in ("/", "?api-key=new", "?token=new&deployment=a"):
        assert ask(engine(base_url=server.url + query)).cached
