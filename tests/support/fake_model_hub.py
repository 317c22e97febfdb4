"""A fake model hub on the loopback interface, with fault injection."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FakeModelHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.files = {}  # Keyed by "owner/repository/file". Any other path returns HTTP 403.
        self.request_count = 0
        self.sent_bytes = 0
        self.is_down = False
        self.max_response_bytes = None  # Each response body is truncated to this length.
        self.max_file_offset = None  # No response includes bytes at or beyond this file offset.
        self.supports_ranges = True
        self.corrupts_content = False
        self.response_gate = threading.Event()  # While cleared, each response blocks after half of its body.
        self.response_gate.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.response_gate.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Ignore connection errors, because tests disconnect clients mid-response."""


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._send_headers()

    def do_GET(self):
        hub = self.server
        if (response := self._send_headers()) is None:
            return
        content, start_offset = response
        body = (content[::-1] if hub.corrupts_content else content)[start_offset : hub.max_file_offset][
            : hub.max_response_bytes
        ]
        hub.sent_bytes += len(body)
        self.wfile.write(body[: len(body) // 2])
        hub.response_gate.wait()
        self.wfile.write(body[len(body) // 2 :])

    def _send_headers(self):
        hub = self.server
        hub.request_count += 1
        content = hub.files.get(self.path[1:].replace("/resolve/main", ""))
        if hub.is_down:
            return None
        if content is None:
            return self.send_error(403)
        start_offset = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.supports_ranges else 0
        is_git_blob = self.path.endswith(".json")
        checksum = hashlib.sha1(b"blob %d\0" % len(content) + content) if is_git_blob else hashlib.sha256(content)
        self.send_response(206 if start_offset else 200)
        self.send_header("ETag", f'"{checksum.hexdigest()}"')
        self.send_header("Content-Length", str(len(content) - start_offset))
        self.end_headers()
        return content, start_offset

    def log_message(self, *_):
        pass
