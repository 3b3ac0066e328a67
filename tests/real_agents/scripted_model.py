"""A model on loopback that follows a script. It speaks as much of two vendors' APIs as their agents need."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STOP = None
"""In a script, which is otherwise shell commands: end the turn. After its last step, the model only stops."""


def _for_codex(command, number):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if command:
        arguments = json.dumps({"cmd": command, "yield_time_ms": 30_000})
        item = {
            "type": "function_call",
            "call_id": f"c{number}",
            "name": "exec_command",
            "arguments": arguments,
        }
    yield "response.created", {"response": {"id": f"r{number}"}}
    yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {"id": f"r{number}"}}


def _for_claude(command, number):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if command:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": "Bash", "input": {}}
        arguments = {"command": command.removesuffix("&"), "run_in_background": command.endswith("&")}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield "message_start", {"message": message | {"usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": "tool_use" if command else "end_turn"}, "usage": usage}
    yield "message_stop", {}


@contextmanager
def scripted_model(script) -> Iterator[tuple[str, list[str]]]:
    """Gives its address, and a list that fills with the requests of the conversation."""
    steps, requests = iter(script), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            # An agent also asks for titles and the like, and offers no tools for those.
            is_the_conversation = bool(json.loads(body).get("tools"))
            requests.extend([body] * is_the_conversation)
            reply = _for_codex if "responses" in self.path else _for_claude
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for name, data in reply(next(steps, STOP) if is_the_conversation else STOP, len(requests)):
                self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
