"""A reverse proxy on loopback, which stands in for Gradio's tunnel."""

import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import viz

FRAME = "/frame?"


@contextmanager
def proxy_to(port, prefix):
    """Serves the app under `prefix`, of which it tells the app nothing.

    Like a tunnel, it claims HTTPS. Its `/frame?ADDRESS` is another site's page, with a frame.
    """

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith(FRAME):
                self.begin(200, [("content-type", "text/html")])
                source = self.path.removeprefix(FRAME)
                self.wfile.write(f'<iframe src="{source}" width=1300 height=850></iframe>'.encode())
            elif self.path.startswith(f"{prefix}/"):
                with closing(HTTPConnection("127.0.0.1", port)) as app, suppress(ConnectionError):
                    self.forward(app)
            else:
                server.strays.append(self.path)
                self.begin(404, [])

        do_POST = do_GET

        def forward(self, app):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = dict(self.headers) | {"x-forwarded-proto": "https"}
            app.request(self.command, self.path.removeprefix(prefix), body, headers)
            reply = app.getresponse()
            self.begin(
                reply.status, [h for h in reply.getheaders() if h[0].lower() != "transfer-encoding"]
            )
            while chunk := reply.read1():
                self.wfile.write(chunk)

        def begin(self, status, headers):
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        server.strays = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def shared(monkeypatch, *checkpoints, prefix="", **options):
    """The app with a public link, its address through the proxy, and the proxy."""
    with ExitStack() as stack:
        opened = []

        def tunnel(local_host, local_port, **_):
            assert local_host == "127.0.0.1"
            opened.append(stack.enter_context(proxy_to(local_port, prefix)))
            return f"http://127.0.0.1:{opened[0].server_port}{prefix}"

        monkeypatch.setattr("gradio.networking.setup_tunnel", tunnel)
        app = stack.enter_context(closing(viz.serve(*checkpoints, share=True, **options)))
        # Gradio takes every tunnel for HTTPS, which this one only claims to be.
        yield app, app.address.replace("https:", "http:"), opened[0]
