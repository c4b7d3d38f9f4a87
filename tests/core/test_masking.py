import base64
import json
from urllib.parse import quote

import pytest

from personajudge.core.masking import masked, secrets_in

KEY = "q7-made-up-0123456789-a1b2c3d4e5"


@pytest.mark.parametrize(
    "name",
    "OPENAI_API_KEY HF_TOKEN my_secret PGPASSWORD GITHUB_PAT DB_PASS APIKEY SENTRY_DSN".split(),
)
def test_the_value_of_a_variable_that_is_named_like_a_secret_is_masked(monkeypatch, name):
    monkeypatch.setenv(name, f"{KEY}\n")
    assert masked(f"sent {KEY}.") == masked(f"sent {KEY}.", is_data=True) == "sent ***."


@pytest.mark.parametrize(
    "name", "GIT_AUTHOR_NAME KEYBOARD TOKENIZER_NAME SSH_AUTH_SOCK KEY_FILE PWD PATH".split()
)
def test_other_variables_are_not(monkeypatch, name):
    monkeypatch.setenv(name, "Mina Okafor 2")
    assert masked("Mina Okafor 2") == "Mina Okafor 2"


def test_a_password_inside_a_url_is_masked_whatever_the_variable(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://mina:tr0ub%40dor@db/chats")
    assert masked("db refused tr0ub@dor") == "db refused ***"


def test_a_secret_is_masked_in_the_ways_that_programs_spell_it(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", secret := 'a"b/c+é=1')
    for text in (json.dumps(secret)[1:-1], quote(secret, safe="")):
        assert masked(text) == "***"
    assert masked(base64.b64encode(secret.encode()).decode()) == "***"


@pytest.mark.parametrize("cut", range(10, len(KEY) - 9))
def test_both_parts_of_a_key_that_was_cut_or_wrapped_are_masked(cut):
    assert masked(f"<{KEY[:cut]}\n{KEY[cut:]}>", [KEY]) == "<***\n***>"


def test_overlapping_secrets_leave_nothing():
    assert masked("(abc123xyz789)", ["abc123x", "3xyz789"], is_data=True) == "(***)"


def test_data_keeps_the_users_words(monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    data = {"claims": ["Uses postgres", "Her locker key: B12345"], KEY: (KEY, 3)}
    assert masked(data, [KEY], is_data=True) == {"claims": data["claims"], "***": ("***", 3)}
    assert masked("password postgres refused") == "password *** refused"


@pytest.mark.parametrize(
    "line",
    [
        f"OPENAI_API_KEY={KEY} python agent.py",
        f"export TOKEN='{KEY}'; agent",
        f"agent --api-key {KEY} --verbose",
        f"agent --token={KEY}",
        f'curl -H "Authorization: Bearer {KEY}" localhost',
        f"curl localhost/v1?deployment=a&api_key={KEY}&n=1",
        f"curl http://mina:{KEY}@localhost/",
        json.dumps({"llm": {"api_key": KEY, "model": "gpt-4o-mini"}}),
    ],
)
def test_a_key_that_is_in_no_variable_is_known_by_its_label(line):
    assert secrets_in(line) == {KEY}
    assert masked(line) == line.replace(KEY, "***")


@pytest.mark.parametrize("key", ["sk-made-up-key-of-mine", "gsk_aB3dE5gH7jK9mN1pQ3sT5vW7"])
def test_or_by_its_looks(key):
    assert secrets_in(f"python agent.py {key} claude-3-5-sonnet-20241022") == {key}


def test_ordinary_errors_stay_readable(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-no-key-required")
    text = (
        "KeyError: 'messages'. Unexpected token: position 4; max_tokens=1000000 is required, "
        "in 3f2a9c1e-77b0-4c1d-9a55-0c1f2e3d4b5a at --key-file /home/mina/key2.pem"
    )
    assert masked(text) == text


def test_a_key_to_look_something_up_by_is_no_secret():
    assert (
        secrets_in("""agent --sort-key created_at --keys work.job '{"key": "home_city"}'""")
        == set()
    )
