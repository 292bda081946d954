"""The size of a static site, and of what its first page loads: python benchmarks/site_size.py DIR

The page is opened in Chromium, from a plain file server that compresses nothing, and is left until
its answer and every test of it are on screen.
"""

import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright


class Counting(SimpleHTTPRequestHandler):
    def copyfile(self, source, target):
        content = source.read()
        self.server.sent.append(len(content))
        target.write(content)

    def log_message(self, *_):
        pass


def main(folder):
    handler = partial(Counting, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        server.sent = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(f"http://127.0.0.1:{server.server_port}/")
        tab.wait_for_selector("[data-settled=true] #verdict")
        tab.wait_for_load_state("networkidle")
        server.shutdown()
    whole = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"The site is {whole / 1e6:.1f} MB.")
    print(f"Its first page loads {sum(server.sent) / 1e6:.2f} MB in {len(server.sent)} requests.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
