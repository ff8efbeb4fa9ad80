#!/usr/bin/env python3
"""A scripted stand-in for a model API, so real agent CLIs can be tested offline.

Usage:
    python3 mock_model.py SCRIPT.json [--port 0] [--port-file FILE] [--log FILE]

The server binds 127.0.0.1 only and prints its port. Point a CLI at it (the
`isolated` script next to this file does all of this):

    claude    ANTHROPIC_BASE_URL=http://127.0.0.1:PORT       Messages API
    opencode  provider.anthropic.options.baseURL=.../v1      Messages API
    copilot   COPILOT_PROVIDER_BASE_URL, type "anthropic"    Messages API
    codex     model_providers.NAME.base_url=.../v1           Responses API
    gemini    GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:PORT   generateContent

SCRIPT.json is a list of steps. Each request that offers tools takes the next
step. The position belongs to the server, so it carries over from one CLI
process to the next and one script can drive a whole loop. A "text" step ends
the agent's run. Requests without tools (titles, routing, summaries) get a
fixed answer and take no step. Once the list is used up the answer is HTTP 400.

    {"text": "All done."}
    {"shell": "pytest -q"}
    {"write": "src/app.py", "content": "print(1)\\n"}
    {"tool": "Read", "input": {"file_path": "README.md"}}
    {"mcp": ["browser", "look"]}
    {"error": 429, "message": "slow down", "headers": {"retry-after": "3"}}
    {"error": 400, "body": {"error": {"code": "anything you like"}}}
    {"stream_error": "context_length_exceeded", "message": "fails after HTTP 200"}

Any step may also carry:
    "delay": 2.5     seconds to wait before answering
    "repeat": 3      serve it that many times; -1 is for ever (CLIs retry errors)
    "input": {...}   extra arguments for a "shell" or "write" call

"shell" and "write" are translated to whichever tool the CLI offers. A relative
"write" path is resolved against $AGENT_FOLDER, or the server's working directory.
--log appends
one JSON object per request (path, step, body); headers are never recorded.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import shlex
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

TOKENS_IN, TOKENS_OUT = 1000, 50
SIDE_STEP: Json = {"text": "mock"}
END_STEP: Json = {"error": 400, "message": "mock script exhausted"}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_serial = itertools.count(1)


def new_id(prefix: str) -> str:
    return f"{prefix}_mock{next(_serial):04d}"


class Script:
    """The steps and the current position in them."""

    def __init__(self, steps: list[Json]) -> None:
        self._steps = steps
        self._index = 0
        self._served = 0
        self._lock = threading.Lock()

    def take(self) -> Json:
        with self._lock:
            if self._index >= len(self._steps):
                return END_STEP
            step = self._steps[self._index]
            self._served += 1
            if self._served == step.get("repeat", 1):
                self._index, self._served = self._index + 1, 0
            return step


@dataclass(frozen=True)
class Call:
    """A tool call. A str argument means a free-form (not JSON) tool."""

    name: str
    args: Json | str


def tool_names(tools: list[Json]) -> Iterator[str]:
    for tool in tools:
        nested = tool.get("functionDeclarations") or tool.get("tools")
        if nested:
            yield from tool_names(nested)
        elif "name" in tool:
            yield tool["name"]


def offered_tools(request: Json) -> set[str]:
    tools = list(request.get("tools") or [])
    for item in request.get("input") or []:  # codex may list its tools as an input item
        if isinstance(item, dict) and item.get("type") == "additional_tools":
            tools += item["tools"]
    return set(tool_names(tools))


def shell_call(command: str, extra: Json, offered: set[str]) -> Call:
    if "exec_command" in offered:
        return Call("exec_command", {"cmd": command, **extra})
    if "exec" in offered:  # codex "code mode": the tool takes JavaScript
        args = json.dumps({"cmd": command, **extra})
        return Call("exec", f"text(await tools.exec_command({args}));")
    # A withheld tool is called anyway, so that the CLI's refusal can be seen.
    name = "bash" if "bash" in offered else "Bash"
    if "read_file" in offered:
        name = "run_shell_command"
    return Call(name, {"command": command, "description": "scripted command", **extra})


def write_call(path: str, content: str, extra: Json, offered: set[str]) -> Call:
    full = str(Path(os.environ.get("AGENT_FOLDER", ""), path).absolute())
    if offered & {"apply_patch", "exec", "exec_command"}:
        added = "".join(f"+{line}\n" for line in content.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {full}\n{added}*** End Patch\n"
        if "apply_patch" in offered:
            return Call("apply_patch", patch)
        if "exec_command" in offered:  # models codex does not know get no patch tool
            folder, file, text = map(shlex.quote, (str(Path(full).parent), full, content))
            return shell_call(f"mkdir -p {folder} && printf %s {text} >{file}", extra, offered)
        return Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}));")
    if "create" in offered:
        return Call("create", {"path": full, "file_text": content, **extra})
    if "write" in offered:
        return Call("write", {"filePath": full, "content": content, **extra})
    name = "write_file" if "read_file" in offered else "Write"
    return Call(name, {"file_path": full, "content": content, **extra})


def mcp_call(server: str, tool: str, offered: set[str]) -> Call:
    if "exec" in offered:
        return Call("exec", f"text(await tools.mcp__{server}__{tool}({{}}));")
    named = (name for name in offered if server in name and name.endswith(tool))
    return Call(next(named, f"mcp__{server}__{tool}"), {})


def reply_for(step: Json, offered: set[str]) -> Call | str:
    extra = step.get("input", {})
    if "shell" in step:
        return shell_call(step["shell"], extra, offered)
    if "write" in step:
        return write_call(step["write"], step.get("content", ""), extra, offered)
    if "mcp" in step:
        return mcp_call(*step["mcp"], offered)
    if "tool" in step:
        return Call(step["tool"], extra)
    return str(step.get("text", ""))


def anthropic_message(reply: Call | str, model: str) -> Json:
    block: Json
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": new_id("toolu"), "name": reply.name, "input": reply.args}
    else:
        block = {"type": "text", "text": reply}
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block],
        "stop_reason": "tool_use" if isinstance(reply, Call) else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT},
    }


def anthropic_events(message: Json) -> list[Json]:
    block = message["content"][0]
    if block["type"] == "text":
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    return [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": message["usage"]},
        {"type": "message_stop"},
    ]


def openai_events(reply: Call | str) -> list[Json]:
    item: Json
    if isinstance(reply, str):
        content = [{"type": "output_text", "text": reply, "annotations": []}]
        item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    else:
        item = {"call_id": new_id("call"), "name": reply.name}
        if isinstance(reply.args, str):
            item |= {"type": "custom_tool_call", "input": reply.args}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.args)}
    usage = {
        "input_tokens": TOKENS_IN,
        "output_tokens": TOKENS_OUT,
        "total_tokens": TOKENS_IN + TOKENS_OUT,
    }
    response = {"id": new_id("resp")}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {**response, "output": [item], "usage": usage}},
    ]


def gemini_chunk(reply: Call | str) -> Json:
    part: Json
    if isinstance(reply, Call):
        part = {"functionCall": {"name": reply.name, "args": reply.args}}
    else:
        part = {"text": reply}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": TOKENS_IN,
            "candidatesTokenCount": TOKENS_OUT,
            "totalTokenCount": TOKENS_IN + TOKENS_OUT,
        },
    }


def api_of(path: str) -> str | None:
    if path.endswith("/messages"):
        return "anthropic"
    if path.endswith("/responses"):
        return "openai"
    return "gemini" if path.lower().endswith("generatecontent") else None


class MockServer(ThreadingHTTPServer):
    def __init__(self, steps: list[Json], port: int = 0, log: Path | None = None) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.script = Script(steps)
        self._log = log
        self._log_lock = threading.Lock()

    def record(self, entry: Json) -> None:
        if self._log is not None:
            with self._log_lock, self._log.open("a", encoding="utf-8") as file:
                file.write(json.dumps({"time": time.time(), **entry}) + "\n")


class Handler(BaseHTTPRequestHandler):
    server: MockServer
    protocol_version = "HTTP/1.1"

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: stderr belongs to the command under test."""

    def handle(self) -> None:
        with suppress(ConnectionError):  # tests stop a CLI mid-request on purpose
            super().handle()

    def do_GET(self) -> None:
        self.server.record({"path": self.path})
        # 426 tells codex to use plain HTTP instead of a WebSocket.
        self.send_json(426 if self.headers.get("upgrade") else 404, {})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        path = self.path.partition("?")[0]
        api = api_of(path)
        if api is None:
            self.server.record({"path": path})
            if path.endswith(("count_tokens", "countTokens")):
                self.send_json(200, {"input_tokens": TOKENS_IN, "totalTokens": TOKENS_IN})
            else:
                self.send_json(404, {})
            return
        offered = offered_tools(request)
        step = self.server.script.take() if offered else SIDE_STEP
        self.server.record({"path": path, "step": step, "body": request})
        time.sleep(step.get("delay", 0))
        if "error" in step:
            self.send_failure(api, step)
        elif "stream_error" in step:
            self.send_stream_failure(api, step)
        else:
            self.send_reply(api, path, request, reply_for(step, offered))

    def send_reply(self, api: str, path: str, request: Json, reply: Call | str) -> None:
        if api == "openai":
            self.send_events(openai_events(reply))
        elif api == "gemini" and "streamGenerate" in path:
            self.send_events([gemini_chunk(reply)])
        elif api == "gemini":
            self.send_json(200, gemini_chunk(reply))
        elif request.get("stream"):
            self.send_events(anthropic_events(anthropic_message(reply, request["model"])))
        else:
            self.send_json(200, anthropic_message(reply, request["model"]))

    def send_failure(self, api: str, step: Json) -> None:
        status = step["error"]
        error = {"type": ERROR_TYPES.get(status, "api_error"), "message": step.get("message", "")}
        body: Json = {"type": "error", "error": error}
        if api == "gemini":
            body = {"error": {"code": status, "message": error["message"]}}
        self.send_json(status, step.get("body", body), step.get("headers"))

    def send_stream_failure(self, api: str, step: Json) -> None:
        kind, message = step["stream_error"], step.get("message", "")
        if api == "openai":
            response = {"id": new_id("resp"), "error": {"code": kind, "message": message}}
            self.send_events([{"type": "response.failed", "response": response}])
        else:
            self.send_events([{"type": "error", "error": {"type": kind, "message": message}}])

    def send_events(self, events: list[Json]) -> None:
        text = "".join(
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in events
        )
        self.send_text(200, "text/event-stream", text, None)

    def send_json(self, status: int, body: Json, headers: Json | None = None) -> None:
        self.send_text(status, "application/json", json.dumps(body), headers)

    def send_text(self, status: int, content_type: str, text: str, headers: Json | None) -> None:
        data = text.encode()
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(data)))
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("script", type=Path)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--port-file", type=Path)
    parser.add_argument("--log", type=Path)
    args = parser.parse_args()
    with MockServer(json.loads(args.script.read_text("utf-8")), args.port, args.log) as server:
        if args.port_file:
            args.port_file.write_text(str(server.server_port))
        print(server.server_port, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
