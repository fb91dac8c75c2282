"""A loopback HTTP server for the working directory that requires a token or a login."""

import base64
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

SECRET = "s3cr3tvalue"
LOGIN = f"surveyor:{SECRET}"


class PrivateFileHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        path = Path(Path(url.path).name)
        authorization = self.headers.get("Authorization", "")
        is_authorized = (
            SECRET in url.query + authorization or base64.b64encode(LOGIN.encode()).decode() in authorization
        )
        if not is_authorized or not path.is_file():
            self.send_error(404 if is_authorized else 403)
            return
        content = path.read_bytes()
        first, _, last = self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")
        body = content[int(first) : int(last or len(content)) + 1]
        self.send_response(206 if "Range" in self.headers else 200)
        self.send_header("Content-Range", f"bytes {first}-{int(first) + len(body) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


def find_files_containing(directory, text):
    return sorted(path.name for path in Path(directory).iterdir() if os.fsencode(text) in path.read_bytes())


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", 0), PrivateFileHandler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
