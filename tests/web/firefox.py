"""Just enough WebDriver BiDi to drive an ordinary Firefox, which Playwright cannot."""

import json
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.web.acts import PATIENCE

ENTER, DOWN = "\ue007", "\ue015"


@contextmanager
def opened(program, profile):
    # With no names to look up, Firefox cannot reach anything but the page's own address.
    (profile / "user.js").write_text(
        'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n'
    )
    options = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, *options], **pipes) as process:
        try:
            lines = (re.search(r"ws://\S+", line) for line in process.stderr)
            with connect(f"{next(filter(None, lines))[0]}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


class Tab:
    def __init__(self, socket):
        self.socket, self.numbers = socket, count()
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        reply = json.loads(self.socket.recv(PATIENCE / 1000))
        if reply["type"] == "error":
            raise RuntimeError(reply["message"])
        return reply["result"]

    def goto(self, url):
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def back(self):
        self.call("browsingContext.traverseHistory", context=self.context, delta=-1)

    def until(self, script):
        """The script's value, once it is true. A page may be on its way in the meantime."""
        loaded = f"document.readyState == 'complete' && ({script})"
        deadline, found = time.monotonic() + PATIENCE / 1000, {}
        while time.monotonic() < deadline:
            where = {"target": {"context": self.context}, "awaitPromise": False}
            try:
                found = self.call("script.evaluate", expression=loaded, **where).get("result", {})
            except RuntimeError:
                continue
            if found.get("value"):
                return found
            time.sleep(0.1)
        raise TimeoutError(script)

    def element(self, selector):
        script = f"(each => (each?.scrollIntoView({{block: 'center'}}), each))({_find(selector)})"
        return {"sharedId": self.until(script)["sharedId"]}

    def shows(self, selector, text, what="textContent"):
        self.until(f"{_find(selector)}.{what}.includes({json.dumps(text)})")

    def click(self, selector):
        origin = {"type": "element", "element": self.element(selector)}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        presses = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", [move, *presses])

    def type(self, selector, text):
        """In place of what the field holds."""
        self.until(f"(each => (each.focus(), each.select?.(), true))({_find(selector)})")
        self._act("key", [{"type": k, "value": key} for key in text for k in ("keyDown", "keyUp")])

    def choose_file(self, selector, path):
        where = {"context": self.context, "element": self.element(selector)}
        self.call("input.setFiles", files=[str(path)], **where)

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.call("input.performActions", context=self.context, actions=[source])


def _find(selector):
    return f"document.querySelector({json.dumps(selector)})"
