"""Whose key goes where. All keys are made up, and every request is to a server on loopback."""

import socket

import pytest
from llm.asking import PASS, ask
from scripted_server import ScriptedServer, content, error, in_turn

from personajudge.core.errors import SetupError
from personajudge.core.models.llm import litellm_transport
from personajudge.core.models.llm.litellm_transport import call_arguments
from personajudge.core.models.llm.target import Target
from personajudge.core.models.settings import EngineSettings

# litellm asks a public hub about huggingface's models, and cannot ask the others our question.
LEFT_OUT = {"huggingface", "aiohttp_openai", "anyscale", "clarifai", "ragflow", "v0"}
PROVIDERS = sorted(litellm_transport._TAKING_A_KEY - LEFT_OUT)
OPENAIS = "OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORGANIZATION OPENAI_ORG_ID OPENAI_PROJECT_ID"
OTHERS = (
    "ANTHROPIC_AUTH_TOKEN AZURE_OPENAI_API_KEY AZURE_AD_TOKEN AZURE_OPENAI_AD_TOKEN GOOGLE_API_KEY "
    "PALM_API_KEY OR_API_KEY CO_API_KEY COMETAPI_KEY FRIENDLI_TOKEN LLAMA_API_KEY"
)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """A route that began to ignore its base URL must fail here, and reach nobody."""
    look_up, connect, strays = socket.getaddrinfo, socket.socket.connect, []

    def check(host):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            strays.append(host)
            raise OSError("not on loopback")

    monkeypatch.setattr(socket, "getaddrinfo", lambda h, *a, **k: check(h) or look_up(h, *a, **k))
    monkeypatch.setattr(socket.socket, "connect", lambda s, to: check(to[0]) or connect(s, to))
    yield
    assert strays == []


@pytest.fixture
def second():
    with ScriptedServer(in_turn(content(PASS))) as running:
        yield running


@pytest.fixture
def openais_settings(monkeypatch):
    for name in OPENAIS.split():
        monkeypatch.setenv(name, f"private-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private-1\nAuthorization: private-2")


def each(providers):
    """The quick tests take the best known."""
    quick = ("openai", "anthropic", "groq")
    return [
        pytest.param(one, marks=() if one in quick else pytest.mark.slow)
        for one in sorted(providers)
    ]


def received(server):
    assert server.requests
    return repr([server.request_headers, server.request_paths, server.requests])


def prefix(provider):
    return Target(EngineSettings(model=f"{provider}/judge")).prefix


def refused(engine, server, **options):
    """Each provider has its own shape of reply, but all know a 401."""
    server.script = in_turn(error(401))
    with pytest.raises(SetupError) as stop:
        ask(engine(output_mode="prompt", **options))
    return stop.value


@pytest.mark.parametrize("provider", each(PROVIDERS))
def test_a_base_url_gets_no_key_but_the_one_named_for_it(
    engine, server, second, monkeypatch, openais_settings, provider
):
    for name in (f"{prefix(provider)}_API_KEY", *OTHERS.split()):
        monkeypatch.setenv(name, f"private-{name}")
    monkeypatch.setenv(f"{prefix(provider)}_API_BASE", second.url)
    monkeypatch.setenv("GATEWAY", "named-on-purpose")

    stop = refused(engine, server, model=f"{provider}/judge")
    assert "--api-key-env NAME" in stop.fix
    assert "PERSONAJUDGE_API_KEY" in stop.fix
    assert "named-on-purpose" not in received(server)

    assert (
        "GATEWAY" in refused(engine, server, model=f"{provider}/judge", api_key_env="GATEWAY").fix
    )
    assert "named-on-purpose" in received(server)
    assert "private" not in received(server)
    assert "named-on-purpose" not in repr(second.request_headers)


@pytest.mark.parametrize("provider", each(set(PROVIDERS) & litellm_transport._OPENAI_COMPATIBLE))
def test_a_provider_with_no_key_is_not_lent_openais(
    engine, server, monkeypatch, openais_settings, provider
):
    monkeypatch.setenv(f"{prefix(provider)}_API_BASE", server.url)
    server.script = in_turn(error(401))
    with pytest.raises(SetupError):
        ask(engine(model=f"{provider}/judge", base_url=None, output_mode="prompt"))
    assert "private" not in repr(server.request_headers)


@pytest.mark.parametrize("is_also_given", [False, True])
@pytest.mark.parametrize("model", "openai/a anthropic/a groq/a cerebras/a azure/command-r".split())
@pytest.mark.slow
def test_the_url_in_a_providers_own_variable_gets_its_key(
    engine, server, monkeypatch, model, is_also_given
):
    name = prefix(model.partition("/")[0])
    monkeypatch.setenv("OPENAI_API_KEY", "private")
    monkeypatch.setenv(f"{name}_BASE_URL", server.url)
    monkeypatch.setenv(f"{name}_API_KEY", "its-own-key")
    if not is_also_given:
        monkeypatch.setenv("PERSONAJUDGE_API_KEY", "private")
    stop = refused(
        engine, server, model=model, base_url=f"{server.url}/" if is_also_given else None
    )
    assert "its-own-key" in received(server)
    assert "private" not in received(server)
    assert f"{name}_API_KEY" in stop.fix


@pytest.mark.parametrize(
    ("model", "url", "key"),
    [
        ("openai/a", None, None),
        ("openai/a", "https://api.openai.com/v1", None),
        ("openai/a", "http://api.openai.com/v1", "none"),
        ("openai/a", "https://api.openai.com.example.org/v1", "none"),
        ("openai/a", "https://api.openai.com@example.org/v1", "none"),
        ("openai/a", "https://api.groq.com/openai/v1", "none"),
        ("groq/a", "https://api.groq.com/openai/v1", "groqs"),
        ("groq/a", None, "groqs"),
        ("cerebras/a", None, "none"),
        ("azure/a", "https://mine.openai.azure.com", None),
        ("azure/a", "https://notopenai.azure.com", "none"),
    ],
)
def test_a_providers_own_host_is_known(monkeypatch, model, url, key):
    """Nothing is sent. With None, litellm reads the provider's variable."""
    monkeypatch.setenv("OPENAI_API_KEY", "openais")
    monkeypatch.setenv("GROQ_API_KEY", "groqs")
    monkeypatch.delenv("CEREBRAS_API_KEY", raising=False)
    assert call_arguments(Target(EngineSettings(model=model, base_url=url)))["api_key"] == key


@pytest.mark.parametrize(
    "provider", "bedrock sagemaker vertex_ai watsonx databricks github_copilot chatgpt".split()
)
def test_a_provider_that_signs_in_by_itself_takes_no_base_url(server, provider):
    with pytest.raises(SetupError, match=f"{provider.upper()}_API_BASE"):
        call_arguments(Target(EngineSettings(model=f"{provider}/a", base_url=server.url)))


@pytest.mark.parametrize("provider", ["litellm_proxy", "lm_studio", "hosted_vllm"])
def test_a_provider_with_no_server_is_not_lent_openais(provider):
    with pytest.raises(SetupError, match="no server of its own"):
        call_arguments(Target(EngineSettings(model=f"{provider}/a", api_key="its-key")))


@pytest.mark.parametrize("provider", "openai anthropic gemini azure azure_ai hosted_vllm".split())
def test_a_redirect_to_another_server_goes_without_the_key(engine, server, second, provider):
    server.script = in_turn(error(307, headers={"Location": f"{second.url}/moved"}))
    second.script = in_turn(error(401))
    with pytest.raises(SetupError):
        ask(engine(model=f"{provider}/judge", api_key="private", output_mode="prompt"))
    assert "private" in received(server)
    assert "private" not in received(second)


@pytest.mark.parametrize(("name", "is_shown"), [("NOT_SET", True), ("gsk_a1b2c3d4", False)])
def test_a_variable_that_is_not_set_is_an_error_unless_all_is_cached(
    engine, server, name, is_shown
):
    with pytest.raises(SetupError, match="is not set") as stop:
        ask(engine(api_key_env=name))
    assert (name in str(stop.value), server.requests) == (is_shown, [])
    ask(engine())
    assert ask(engine(api_key_env=name)).cached
