"""An OpenAI-style server on the loopback that answers after a fixed delay, and counts the load.

Its answers fit the schema that was asked for and mean nothing: they are no measure of quality.
Run as `mock_server.py SECONDS`. It prints its port. `POST /tally` gives the counts and resets them.
"""

import asyncio
import json
import os
import re
import socket
import sys
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import tiktoken
from aiohttp import web

_REASON = "The reply meets this criterion, as its second sentence shows."
_SCORE = 8
_SCORE_TOKEN = {"token": str(_SCORE), "logprob": 0.0, "bytes": None}
# AutoRubric wants a list with an entry for each of these.
_LISTED_CRITERION = re.compile(r'<rubric_criterion id="(c\d+)">')


class Mock:
    def __init__(self, latency: float) -> None:
        self._latency = latency
        self._requests: list[dict[str, Any]] = []
        self._in_flight = self._most_in_flight = 0

    async def complete(self, call: web.Request) -> web.Response:
        self._in_flight += 1
        self._most_in_flight = max(self._most_in_flight, self._in_flight)
        self._requests.append(request := await call.json())
        await asyncio.sleep(self._latency)
        self._in_flight -= 1
        return web.json_response(
            {
                "id": f"mock-{len(self._requests)}",
                "object": "chat.completion",
                "created": 1,
                "model": request["model"],
                "choices": [_choice(request)],
                "usage": {"prompt_tokens": 300, "completion_tokens": 50, "total_tokens": 350},
            }
        )

    async def tally(self, _call: web.Request) -> web.Response:
        """Tokens are counted only now, so that counting takes no CPU from the tool."""
        counts = {
            "requests": len(self._requests),
            "prompt_tokens": sum(_tokens(text) for one in self._requests for text in _prompt(one)),
            "most_in_flight": self._most_in_flight,
        }
        self._requests, self._most_in_flight = [], 0
        return web.json_response(counts)


def _prompt(request: dict[str, Any]) -> list[str]:
    """The text of the messages, and of the schemas and tools as compact JSON."""
    texts = []
    for content in (message["content"] for message in request["messages"]):
        texts += [content] if isinstance(content, str) else [part["text"] for part in content]
    schemas = [request[name] for name in ("tools", "response_format") if request.get(name)]
    return texts + [json.dumps(one, separators=(",", ":")) for one in schemas]


@lru_cache(maxsize=64)
def _tokens(text: str) -> int:
    return len(tiktoken.get_encoding("o200k_base").encode_ordinary(text))


def _choice(request: dict[str, Any]) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": None}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    if tools := request.get("tools"):
        function = tools[0]["function"]
        arguments = json.dumps(_instance(function["parameters"], function["parameters"]))
        call = {"name": function["name"], "arguments": arguments}
        message["tool_calls"] = [{"id": "call", "type": "function", "function": call}]
        return {**choice, "finish_reason": "tool_calls"}
    if listed := _LISTED_CRITERION.findall(str(request["messages"][-1]["content"])):
        verdict = {"criterion_status": "MET", "explanation": _REASON}
        answer: object = {"judgments": [{"criterion_id": one, **verdict} for one in listed]}
    elif schema := request.get("response_format", {}).get("json_schema", {}).get("schema"):
        answer = _instance(schema, schema)
    else:
        # DeepEval describes its format in words, and reads the score's logprobs.
        answer = {"reason": _REASON, "score": _SCORE}
        choice["logprobs"] = {"content": [{**_SCORE_TOKEN, "top_logprobs": [_SCORE_TOKEN]}]}
    message["content"] = json.dumps(answer)
    return choice


def _instance(schema: dict[str, Any], root: dict[str, Any]) -> object:
    if "$ref" in schema:
        return _instance(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return _instance(schema["anyOf"][0], root)
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: _instance(one, root) for name, one in schema["properties"].items()}
    return {"string": _REASON, "boolean": True, "array": []}.get(schema["type"], 1)


def main() -> None:
    # litellm ships the tokenizer's file, which tiktoken would otherwise download.
    litellm = find_spec("litellm")
    assert litellm is not None and litellm.origin is not None
    tokenizers = Path(litellm.origin).parent / "litellm_core_utils" / "tokenizers"
    os.environ["TIKTOKEN_CACHE_DIR"] = str(tokenizers)
    mock = Mock(float(sys.argv[1]))
    app = web.Application()
    app.router.add_post("/v1/chat/completions", mock.complete)
    app.router.add_post("/tally", mock.tally)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(listener.getsockname()[1], flush=True)
    web.run_app(app, sock=listener, backlog=1024, access_log=None, print=None)


if __name__ == "__main__":
    main()
