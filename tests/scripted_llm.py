"""An OpenAI-compatible server on loopback that answers from a script.

with ScriptedLlm(failure(429), boundaries(span("5 mg", 5, "DOSAGE"))) as server:
    server.configure(monkeypatch)  # Or pass server.environment to a subprocess.
"""

import json
import math
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-scripted-0123456789"
AZURE_PATH = "/openai/deployments/scripted/chat/completions?api-version=2024-10-21"


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


def completion(content, finish_reason="stop", refusal=None, delay=0, **usage):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choices = [{"index": 0, "message": message, "finish_reason": finish_reason}]
    usage = {"prompt_tokens": 120, "completion_tokens": 30} | usage
    return Response({"choices": choices, "usage": usage}, delay=delay)


def failure(status, message="It failed.", code=None, headers=None):
    return Response({"error": {"message": message, "code": code}}, status, headers or {})


def span(text, start, label, confidence=0.95, **fields):
    place = {"span_text": text, "start_char": start, "end_char": start + len(text)}
    return place | {"label": label, "boundary_confidence": confidence} | fields


def boundaries(*spans):
    return json.dumps({"extractions": spans})


def answer(value, quote=None, confidence=0.95):
    """A value of a record, as the engine asks for it."""
    return {"value": value, "quote": str(value) if quote is None else quote, "confidence": confidence}


def with_logprobs(content, **doubted):
    """Each byte is a token. The first of each doubted word has the chance given, and the others are sure."""
    written = content.encode()
    chances = {written.index(word.encode()): chance for word, chance in doubted.items()}
    tokens = [
        {"token": "?", "bytes": [byte], "logprob": math.log(chances.get(at, 1))}
        for at, byte in enumerate(written)
    ]
    response = completion(content)
    response.body["choices"][0]["logprobs"] = {"content": tokens}
    return response


class ScriptedLlm:
    """A step is a reply's text, a Response, or a function from the request to either. The last repeats."""

    def __init__(self, *steps):
        self.steps = list(steps)
        self.requests = []
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        script = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if self.path == AZURE_PATH:
                    response = script._answer(request) if self.headers["api-key"] == KEY else failure(401)
                elif self.path != "/v1/chat/completions":
                    response = failure(404)
                elif (given := self.headers["Authorization"]) != f"Bearer {KEY}":
                    response = failure(401, f"Incorrect API key provided: {given}", "invalid_api_key")
                else:
                    response = script._answer(request)
                body = json.dumps(response.body).encode()
                with suppress(ConnectionError):  # The client has timed out.
                    self.send_response(response.status)
                    for name, value in (response.headers | {"Content-Length": len(body)}).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.environment = {
            "SPANREVIEW_LLM_URL": f"http://127.0.0.1:{self._server.server_port}/v1",
            "SPANREVIEW_LLM_MODEL": "scripted",
            "SPANREVIEW_LLM_KEY": KEY,
        }

    def configure(self, monkeypatch):
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    def _answer(self, request):
        with self._lock:
            self.requests.append(request)
            step = self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        response = step(request) if callable(step) else step
        response = completion(response) if isinstance(response, str) else response
        self._closing.wait(response.delay)
        with self._lock:
            self._at_once -= 1
        return response

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
