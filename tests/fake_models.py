"""A scripted model server on loopback that speaks the Anthropic, OpenAI and Gemini wire formats.

    with FakeModels(lambda call: "a reply", latency=0.2) as server:
        server.point(monkeypatch)           # or pass `server.environment` to a child
        ...
        assert server.calls[0].user == "..."

A script gets a `Call` and returns text, a dict (sent as JSON text), bytes (a picture) or an `Answer`.
A list is a script too: its items answer in turn, and the last one answers ever after.
"""

import base64
import contextlib
import json
import sys
import threading
import time
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "fake-key-0123456789abcdef"
OTHER_VARIABLES = ("ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", "AUTORESEARCH_MODEL")


@dataclass
class Call:
    provider: str  # anthropic, openai or gemini
    model: str
    system: str
    user: str
    images: list = field(default_factory=list)
    wants_image: bool = False
    body: dict = field(default_factory=dict)
    key: str = ""  # in Anthropic's format only


@dataclass
class Answer:
    text: str = ""
    image: bytes = b""
    stop: str = "ok"  # ok, cut-off or blocked
    status: int = 200  # any other sends `text` as the error's message; 0 drops the connection
    retry_after: float | None = None
    delay: float = 0.0
    tokens: tuple = (100, 10)
    raw: bytes | None = None  # sent as the whole body
    tool: dict | None = None  # the name and input of a tool to call
    cached: int = 0  # of the input tokens


def _read_call(path, body):
    if ":generateContent" in path:
        parts = body["contents"][-1]["parts"]
        system = "".join(part["text"] for part in body.get("systemInstruction", {}).get("parts", []))
        images = [base64.urlsafe_b64decode(part["inlineData"]["data"]) for part in parts if "inlineData" in part]
        draws = "IMAGE" in body.get("generationConfig", {}).get("responseModalities", [])
        model = path.rpartition("/")[2].partition(":")[0]
        return Call("gemini", model, system, "".join(part.get("text", "") for part in parts), images, draws, body)
    if "/images/" in path:
        return Call("openai", body["model"], "", body["prompt"], [], True, body)

    def blocks(content):
        return [{"text": content}] if isinstance(content, str) else content

    def said(role):
        return [
            block for message in body["messages"] if message["role"] == role for block in blocks(message["content"])
        ]

    def text(parts):
        return "".join(part.get("text", "") for part in parts)

    pictures = [block for block in said("user") if "source" in block or "image_url" in block]
    coded = [block["source"]["data"] if "source" in block else block["image_url"]["url"] for block in pictures]
    images = [base64.b64decode(data.rpartition(",")[2]) for data in coded]
    system = text(blocks(body.get("system", "")) + said("system"))
    provider = "anthropic" if "/messages" in path else "openai"
    return Call(provider, body["model"], system, text(said("user")), images, False, body)


def _write_answer(call, answer):
    """The status and the body."""
    given, written = answer.tokens
    picture = base64.b64encode(answer.image).decode()
    stop = ("ok", "cut-off", "blocked").index(answer.stop)
    if answer.status != 200:
        error = {"type": "api_error", "code": answer.status, "message": answer.text or "scripted failure"}
        return answer.status, {"type": "error", "error": error}
    if call.provider == "anthropic":
        tools = [{"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", **answer.tool}] if answer.tool else []
        return 200, {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": call.model,
            "content": ([{"type": "text", "text": answer.text}] if answer.text else []) + tools,
            "stop_reason": "tool_use" if tools else ("end_turn", "max_tokens", "refusal")[stop],
            "usage": {
                "input_tokens": given - answer.cached,
                "cache_read_input_tokens": answer.cached,
                "output_tokens": written,
            },
        }
    if call.provider == "gemini":
        part = {"inlineData": {"mimeType": "image/png", "data": picture}} if picture else {"text": answer.text}
        part = {"functionCall": {"name": answer.tool["name"], "args": answer.tool["input"]}} if answer.tool else part
        reason = ("STOP", "MAX_TOKENS", "IMAGE_SAFETY" if call.wants_image else "SAFETY")[stop]
        details = [{"modality": "IMAGE" if picture else "TEXT", "tokenCount": written}]
        return 200, {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": reason}],
            "usageMetadata": {
                "promptTokenCount": given,
                "cachedContentTokenCount": answer.cached,
                "candidatesTokenCount": written,
                "candidatesTokensDetails": details,
            },
        }
    if call.wants_image and answer.stop == "blocked":
        return 400, {"error": {"code": "moderation_blocked", "message": "rejected by the safety system"}}
    if call.wants_image:
        usage = {"input_tokens": given, "output_tokens": written, "total_tokens": given + written}
        return 200, {"created": 0, "data": [{"b64_json": picture}] if picture else [], "usage": usage}
    message = {"role": "assistant", "content": answer.text}
    if answer.tool:
        function = {"name": answer.tool["name"], "arguments": json.dumps(answer.tool["input"])}
        message |= {"content": None, "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}
    return 200, {
        "id": "chat_1",
        "object": "chat.completion",
        "created": 0,
        "model": call.model,
        "choices": [{"index": 0, "message": message, "finish_reason": ("stop", "length", "content_filter")[stop]}],
        "usage": {"prompt_tokens": given, "completion_tokens": written, "total_tokens": given + written}
        | {"prompt_tokens_details": {"cached_tokens": answer.cached}},
    }


def _as_events(message):
    """An Anthropic message as the server-sent events that `claude` asks for."""
    events = [("message_start", {"message": {**message, "content": [], "stop_reason": None}})]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            ("content_block_start", {"index": index, "content_block": block | empty}),
            ("content_block_delta", {"index": index, "delta": delta}),
            ("content_block_stop", {"index": index}),
        ]
    ending = {"delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    events += [("message_delta", ending), ("message_stop", {})]
    return "".join(f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n" for name, data in events).encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        call = _read_call(self.path, json.loads(self.rfile.read(int(self.headers["content-length"]))))
        call.key = self.headers.get("x-api-key", "")
        answer = self.server.answer(call)
        if answer.status == 0:
            self.close_connection = True
            return
        status, body = _write_answer(call, answer)
        streams = status == 200 and call.provider == "anthropic" and call.body.get("stream")
        data = answer.raw or (_as_events(body) if streams else json.dumps(body).encode())
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", "text/event-stream" if streams else "application/json")
            self.send_header("content-length", str(len(data)))
            if answer.retry_after is not None:
                self.send_header("retry-after", str(answer.retry_after))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


class FakeModels(ThreadingHTTPServer):
    """`capacity` is how many calls it takes at once before it answers 429; `peak` is the most that it had."""

    request_queue_size = 256

    def __init__(self, script, latency=0.0, capacity=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.latency, self.capacity = script, latency, capacity
        self.calls = []
        self.peak = self.refused = self._busy = 0
        self._lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            **dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), KEY),
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
            "AUTO_IMPROVE_RETRY_SECONDS": "1",
        }

    def point(self, monkeypatch):
        for name in OTHER_VARIABLES:
            monkeypatch.delenv(name, raising=False)
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    def answer(self, call):
        with self._lock:
            if self._busy == self.capacity:
                self.refused += 1
                return Answer(status=429)
            turn = len(self.calls)
            self.calls.append(call)
            self._busy += 1
            self.peak = max(self.peak, self._busy)
        try:
            script = self.script
            answer = script(call) if callable(script) else script[min(turn, len(script) - 1)]
            if isinstance(answer, bytes):
                answer = Answer(image=answer)
            elif not isinstance(answer, Answer):
                answer = Answer(answer if isinstance(answer, str) else json.dumps(answer))
            time.sleep(self.latency + answer.delay)
            return answer
        finally:
            with self._lock:
                self._busy -= 1

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
