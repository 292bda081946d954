"""Drives an installed Firefox by its own protocol, Marionette. Playwright needs a patched one."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.serving import until

PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self._read()
        self.send("NewSession", timeouts={"implicit": 90_000})

    def _read(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        *_, error, result = self._read()
        assert error is None, error["message"]
        return result.get("value", result) if isinstance(result, dict) else result

    def on(self, selector, command, **parameters):
        """Waits for the element."""
        (element,) = self.send("FindElement", using="css selector", value=selector).values()
        return self.send(command, id=element, **parameters)

    def text(self, selector):
        return self.on(selector, "GetElementProperty", name="textContent")

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])


@contextmanager
def firefox(profile):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "Firefox is not installed"
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = profile / "MarionetteActivePort"
            until(lambda: port.exists() and port.read_text())
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()
