"""HTTP on the test's side: a REST client, and a server that takes whatever is posted to it."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.support.agent import PATIENCE

TOKEN = {"Authorization": "Bearer t0k"}


class Rest(httpx.Client):
    def __init__(self, mcp_url):
        base = mcp_url.removesuffix("/mcp") + "/api/hitl/"
        super().__init__(base_url=base, headers=TOKEN, trust_env=False, timeout=PATIENCE)
        self.mcp_url = mcp_url

    def create(self, kind, payload, **envelope):
        created = self.post("requests", json={"kind": kind, "payload": payload, **envelope})
        assert created.status_code == 201, created.text
        return created.json()["requestId"]

    def pending(self, **filters):
        return self.get("requests", params={"pending": "true", **filters}).json()

    def respond(self, request_id, status="answered", **response):
        return self.post(f"requests/{request_id}/respond", json={"status": status, **response})

    def wait(self, request_id):
        return self.get(f"requests/{request_id}/wait").json()


class Mailbox(ThreadingHTTPServer):
    def __init__(self):
        self.letters = letters = queue.Queue()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                letters.put(json.loads(body))  # before the reply, or the next could overtake it
                self.send_response(200)
                self.end_headers()

            def log_message(self, *arguments):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        # Source for `samples.program`: it defines mail(), which posts here.
        self.source = (
            "import http.client\n"
            "def mail(letter):\n"
            f"    connection = http.client.HTTPConnection('{self.address}')\n"
            "    connection.request('POST', '/', json.dumps(letter))\n"
            "    connection.getresponse()\n"
        )
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def next(self):
        return self.letters.get(timeout=PATIENCE)

    def __exit__(self, *exception):
        self.shutdown()
        super().__exit__(*exception)
