"""A scriptable OpenAI-compatible server on loopback."""

import contextlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from assistant.runtime.threads import start_daemon_thread


def encode_event(finish_reason=None, **delta):
    return f"data: {json.dumps({'choices': [{'delta': delta, 'finish_reason': finish_reason}]})}\n\n"


def encode_reply(text):
    """Return the events of a complete reply, with a delta for each word."""
    return [*(encode_event(content=word) for word in re.findall(r"\s*\S+", text)), encode_event("stop")]


class CompletionServer(ThreadingHTTPServer):
    """`respond` maps a request's body to an iterable of events, or to a tuple of an error status and its JSON."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _CompletionHandler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.request_bodies = []
        self.set_reply("Hello.")
        start_daemon_thread(self.serve_forever, 0.01)

    def set_reply(self, text):
        self.respond = lambda body: encode_reply(text)

    def get_last_prompt(self):
        return "\n".join(message["content"] for message in self.request_bodies[-1]["messages"])

    def close(self):
        self.shutdown()
        self.server_close()


class _CompletionHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.request_bodies.append(body)
        response = self.server.respond(body)
        status, parts = (response[0], [json.dumps(response[1])]) if isinstance(response, tuple) else (200, response)
        self.send_response(status)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            for part in parts:
                self.wfile.write(part.encode())

    def log_message(self, *arguments):
        pass
