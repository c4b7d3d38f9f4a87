"""An OpenAI-compatible server on loopback, whose replies a test scripts.

with ScriptedServer(lambda body: content({"verdict": "pass"})) as server:
    grade(items, model="openai/judge", base_url=server.url)
    assert len(server.requests) == 1
"""

import json
import math
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Body = dict[str, Any]

SERVED_MODEL = "scripted-2026"
PROMPT_TOKENS = 100
COMPLETION_TOKENS = 20


@dataclass(frozen=True)
class Response:
    """`render` makes the payload from the request body; without it the connection is dropped."""

    render: Callable[[Body], str | Body] | None
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0.0
    drip: float = 0.0


Script = Callable[[Body], Response]


def content(
    value: object,
    *,
    finish_reason: str = "stop",
    refusal: str | None = None,
    usage: bool = True,
    as_tool_call: bool = True,
) -> Response:
    """A completion that says `value`: text and None as they are, anything else as JSON.

    A request that offers a tool gets it as that tool's arguments, unless `as_tool_call` is off.
    """
    text = value if value is None or isinstance(value, str) else json.dumps(value)

    def render(body: Body) -> Body:
        message: Body = {"role": "assistant", "content": text, "refusal": refusal}
        finish = finish_reason
        if as_tool_call and text is not None and body.get("tools"):
            function = {"name": body["tools"][0]["function"]["name"], "arguments": text}
            message["tool_calls"] = [{"id": "call_1", "type": "function", "function": function}]
            message["content"] = None
            finish = "tool_calls" if finish == "stop" else finish
        return _completion([{"index": 0, "message": message, "finish_reason": finish}], usage)

    return Response(render)


def spelt(*tokens: str | Mapping[str, float], text: str | None = None) -> Response:
    """A completion made of `tokens`, with their logprobs if the request asks for them.

    A mapping holds the probabilities at one position, the chosen token first. `text` is the
    content, where that is not simply the chosen tokens.
    """
    positions = [{one: 1.0} if isinstance(one, str) else one for one in tokens]
    listed = [
        [{"token": token, "logprob": math.log(chance)} for token, chance in position.items()]
        for position in positions
    ]
    said = "".join(top[0]["token"] for top in listed) if text is None else text

    def render(body: Body) -> Body:
        choice = {"index": 0, "message": {"role": "assistant", "content": said}}
        if body.get("logprobs"):
            choice["logprobs"] = {"content": [{**top[0], "top_logprobs": top} for top in listed]}
        return _completion([{**choice, "finish_reason": "stop"}], usage=True)

    return Response(render)


def no_choices() -> Response:
    return Response(lambda _body: _completion([], usage=True))


def error(
    status: int,
    message: str = "scripted error",
    *,
    code: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    payload = {"error": {"message": message, "type": code or "error", "code": code}}
    return Response(lambda _body: payload, status, headers or {})


def raw(payload: str | Body, *, status: int = 200) -> Response:
    """Exactly this payload: text is sent as HTML, a mapping as JSON."""
    return Response(lambda _body: payload, status)


def dropped() -> Response:
    return Response(None)


def delayed(response: Response, seconds: float) -> Response:
    """The wait ends early when the server closes."""
    return replace(response, delay=seconds)


def dripping(response: Response, seconds: float) -> Response:
    """The headers come at once, and then a byte every so many seconds."""
    return replace(response, drip=seconds)


def in_turn(*responses: Response) -> Script:
    """A script that gives `responses` in order, and then the last one for ever."""
    remaining = iter(responses)
    return lambda _body: next(remaining, responses[-1])


def _completion(choices: list[Body], usage: bool) -> Body:
    completion: Body = {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": SERVED_MODEL,
        "choices": choices,
    }
    if usage:
        completion["usage"] = {
            "prompt_tokens": PROMPT_TOKENS,
            "completion_tokens": COMPLETION_TOKENS,
            "total_tokens": PROMPT_TOKENS + COMPLETION_TOKENS,
        }
    return completion


class ScriptedServer:
    """Serves each request on a thread of its own. `script` may be replaced while it runs.

    `requests` holds the bodies received; `request_paths` and `request_headers` (lower-case names)
    are in the same order.
    An exception in the script is raised when the `with` block ends.
    """

    def __init__(self, script: Script) -> None:
        self.script = script
        self.requests: list[Body] = []
        self.request_paths: list[str] = []
        self.request_headers: list[dict[str, str]] = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._script_errors: list[Exception] = []
        self._http = _Listener(self._respond)
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()
        if self._script_errors:
            raise self._script_errors[0]

    def close(self) -> None:
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _respond(self, body: Body, path: str, headers: dict[str, str]) -> Response:
        with self._lock:
            self.requests.append(body)
            self.request_paths.append(path)
            self.request_headers.append(headers)
        try:
            response = self.script(body)
        except Exception as script_error:
            self._script_errors.append(script_error)
            return error(400, f"the script raised {script_error!r}")
        self._closing.wait(response.delay)
        return response


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, respond: Callable[[Body, str, dict[str, str]], Response]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = respond


class _Handler(BaseHTTPRequestHandler):
    server: _Listener

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(body, self.path, headers)
        if response.render is not None:
            with suppress(ConnectionError):  # The client timed out or was cancelled.
                self._send(response, response.render(body))

    def _send(self, response: Response, payload: str | Body) -> None:
        data = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
        self.send_response(response.status)
        self.send_header(
            "Content-Type", "text/html" if isinstance(payload, str) else "application/json"
        )
        self.send_header("Content-Length", str(len(data)))
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        step = 1 if response.drip else max(1, len(data))
        for start in range(0, len(data), step):
            self.wfile.write(data[start : start + step])
            time.sleep(response.drip)

    def log_message(self, format: str, *args: object) -> None:
        """Keep the tests' stderr clean."""
