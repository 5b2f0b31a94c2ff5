"""A stand-in for the user's own proxy, which answers as every host under a root of its own."""

import json
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import trustme
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

KEY = "sk-live-0123456789abcdef"
TOKEN = "issued-9876543210fedcba"
AWS = Credentials("AKIAEXAMPLE0123456789", "secret0123456789secret")


class StandIn(ThreadingHTTPServer):
    def __init__(self, home: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.connections = 0
        self.authority = trustme.CA()
        self.authority.cert_pem.write_to_path(home / "root.pem")
        url = f"http://127.0.0.1:{self.server_port}"
        self.variables = {
            "HTTPS_PROXY": url,
            "HTTP_PROXY": url,
            "SSL_CERT_FILE": str(home / "root.pem"),
        }


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: StandIn

    def handle(self) -> None:
        self.server.connections += 1
        super().handle()

    def do_CONNECT(self) -> None:
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.authority.issue_cert(self.path.partition(":")[0]).configure_cert(
            context
        )
        self.request = context.wrap_socket(self.request, server_side=True)
        self.setup()
        self.close_connection = False

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        sent, status = self.headers.get("authorization", ""), 200
        answer: object = {
            "choices": [{"message": {"role": "assistant", "content": "Hi"}}]
        }
        if self.path.endswith("/token"):
            answer = {"access_token": TOKEN}
        elif self.path.endswith("/converse") and self.is_signed(body):
            answer = {
                "output": {
                    "message": {"role": "assistant", "content": [{"text": "Hi"}]}
                }
            }
        elif sent not in (f"Bearer {KEY}", f"Bearer {TOKEN}"):
            answer, status = {"message": "who are you?"}, 403
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(json.dumps(answer))))
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def is_signed(self, body: bytes) -> bool:
        """Whether the signature fits the request as it arrived."""
        sent = self.headers["authorization"]
        names = sent.partition("SignedHeaders=")[2].partition(",")[0].split(";")
        url = f"https://{self.headers['host']}{self.path}"
        request = AWSRequest(
            "POST", url, {name: self.headers[name] for name in names}, body
        )
        request.context["timestamp"] = self.headers["x-amz-date"]
        signer = SigV4Auth(AWS, "bedrock", "us-east-1")
        text = signer.string_to_sign(request, signer.canonical_request(request))
        return bool(sent.endswith(signer.signature(text, request)))

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def standing_in(home: Path) -> Iterator[StandIn]:
    with StandIn(home) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
