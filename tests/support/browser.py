"""Headless Chromium and Firefox behind one small interface, for tests of pages.

Each speaks JSON over a WebSocket on 127.0.0.1: Chromium its DevTools protocol, and Firefox
WebDriver BiDi. Keys and the mouse are real input. A call costs far more than a statement of a
script, so walk the parts of a page inside `run()`.
"""
import base64
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.sshd import HANG_LIMIT_S, wait_for

# What every script may use. A chart is drawn in the first frame that knows its size.
PRELUDE = """
const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const drawn = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
"""

# The name in KeyboardEvent.key: its code in Windows, and its character in WebDriver.
KEYS = {
    "Backspace": (8, "\ue003"),
    "Tab": (9, "\ue004"),
    "Enter": (13, "\ue006"),
    "Shift": (16, "\ue008"),
    "Control": (17, "\ue009"),
    "Escape": (27, "\ue00c"),
    "PageUp": (33, "\ue00e"),
    "PageDown": (34, "\ue00f"),
    "End": (35, "\ue010"),
    "Home": (36, "\ue011"),
    "ArrowLeft": (37, "\ue012"),
    "ArrowUp": (38, "\ue013"),
    "ArrowRight": (39, "\ue014"),
    "ArrowDown": (40, "\ue015"),
}


class Browser:
    """One tab. `log` collects the errors and messages of its pages."""

    def __init__(self, program, home):
        import websocket

        self.home, self.log, self._serial, self._device = Path(home), [], 0, None
        self._has_pointed = False
        env = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home, "LANG": "C.UTF-8"}
        with open(self.home / "output", "w") as output:
            self._process = subprocess.Popen(
                [program, *self._prepare(env)],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            url = wait_for(self._announced, f"{self.name} to listen")
            self._socket = websocket.create_connection(
                url + self.PATH, HANG_LIMIT_S, suppress_origin=True, skip_utf8_validation=True
            )
            self._open_tab()
        except BaseException:
            self._kill()
            raise

    def _announced(self):
        said = (self.home / "output").read_text(errors="replace")
        assert self._process.poll() is None, said
        found = re.search(r"listening on (ws://127\.0\.0\.1:\S+)\n", said)
        return found and found[1]

    def _kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def close(self):
        self._socket.shutdown()
        self._kill()

    def _receive(self):
        message = json.loads(self._socket.recv())
        if "id" not in message and message["method"] in self.LOGGED:
            self.log.append(message["params"])
        return message

    def _call(self, method, **params):
        self._serial += 1
        request = {"id": self._serial, "method": method, "params": params, **self._envelope}
        self._socket.send(json.dumps(request))
        while (reply := self._receive()).get("id") != self._serial:
            continue
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path, width=1200, height=900, scheme="light"):
        """Shows a file, and returns once it has been drawn."""
        if self._device != (width, height, scheme):
            self._device = width, height, scheme
            self._emulate(width, height, scheme)
        if self._has_pointed:  # or the new page would find the mouse on some part of it
            self.point(0, 0)
            self._has_pointed = False
        self._navigate(Path(path).resolve().as_uri())
        self.run("await drawn()")

    def run(self, script, *args):
        """Runs the body of an async function, with `args` and PRELUDE. Returns as JSON does."""
        call = f"(async (args) => {{{PRELUDE}{{{script}\n}}}})({json.dumps(args)})"
        result = self._evaluate(call + ".then((value) => JSON.stringify(value ?? null))")
        assert "exceptionDetails" not in result, result["exceptionDetails"]
        return json.loads(result["result"]["value"])

    def texts(self, selector):
        return self.run("return $$(args[0]).map((node) => node.textContent)", selector)

    def box(self, selector, index=0):
        """Scrolls to an element, and gives its DOMRect."""
        script = """const node = $$(args[0])[args[1]];
            node.scrollIntoView({ block: "nearest", inline: "nearest" });
            await drawn();
            return node.getBoundingClientRect();"""
        return self.run(script, selector, index)

    def press(self, *keys):
        """Each is a character or one of KEYS, perhaps after "Shift+" or "Control+"."""
        self._press([re.findall(r"\w+(?=\+.)|(?<=\+).+|^.+", key) for key in keys])

    def _use_mouse(self, steps):
        self._has_pointed = True
        self._mouse(steps)

    def point(self, x, y):
        self._use_mouse([(x, y)])

    def drag(self, x, y, to_x, to_y):
        self._use_mouse([(x, y), "down", (to_x, to_y), "up"])

    def click_at(self, x, y, times=1):
        self._use_mouse([(x, y), *["down", "up"] * times])

    def click(self, selector, index=0):
        box = self.box(selector, index)
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self._screenshot()["data"]))


class Chromium(Browser):
    name, PATH, _envelope = "chromium", "", {}
    LOGGED = "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"
    FLAGS = """--headless --remote-debugging-port=0 --no-startup-window --no-first-run
        --disable-gpu --disable-software-rasterizer --disable-dev-shm-usage --disable-quic
        --disable-background-networking --disable-component-update --disable-sync --no-pings
        --disable-extensions --disable-default-apps --disable-breakpad --disable-smooth-scrolling
        --disable-component-extensions-with-background-pages --password-store=basic
        --disable-features=MediaRouter,OptimizationHints,Translate,NetworkTimeServiceQuerying,\
BackForwardCache,RenderDocument,SpareRendererForSitePerProcess,WebUIOmniboxPopup,InitialWebUI"""

    def _prepare(self, env):
        flags = [f"--user-data-dir={self.home}", "--host-resolver-rules=MAP * ~NOTFOUND"]
        return self.FLAGS.split() + flags + ["--no-sandbox"] * (os.geteuid() == 0)

    def _open_tab(self):
        target = self._call("Target.createTarget", url="about:blank")
        self._envelope = self._call("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Log":
            self._call(domain + ".enable")
        self._call("Page.setLifecycleEventsEnabled", enabled=True)
        self._call("Emulation.setFocusEmulationEnabled", enabled=True)

    def _receive(self):
        message = super()._receive()
        if message.get("method") == "Page.lifecycleEvent" and message["params"]["name"] == "load":
            self._loaded = message["params"]["loaderId"]
        return message

    def _navigate(self, url):
        self._loaded = None
        started = self._call("Page.navigate", url=url)
        assert "errorText" not in started, started
        while self._loaded != started["loaderId"]:
            self._receive()

    def _emulate(self, width, height, scheme):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self._call("Emulation.setEmulatedMedia", features=features)

    def _evaluate(self, expression):
        return self._call("Runtime.evaluate", expression=expression, awaitPromise=True)

    def _press(self, chords):
        for *held, key in chords:
            event = {"key": key, "modifiers": 2 * ("Control" in held) + 8 * ("Shift" in held)}
            if key in KEYS:
                event["windowsVirtualKeyCode"] = KEYS[key][0]
            text = "\r" if key == "Enter" else "" if key in KEYS else key
            self._call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self._call("Input.dispatchKeyEvent", type="keyUp", **event)

    def _mouse(self, steps):
        clicks, is_down = 0, False
        for step in steps:
            kind = {"down": "mousePressed", "up": "mouseReleased"}.get(step, "mouseMoved")
            if kind == "mouseMoved":
                x, y = map(round, step)
            clicks += step == "down"
            button = "left" if is_down or step == "down" else "none"
            is_down = button == "left" and step != "up"
            event = {"x": x, "y": y, "button": button, "buttons": int(is_down)}
            self._call("Input.dispatchMouseEvent", type=kind, clickCount=clicks, **event)

    def _screenshot(self):
        return self._call("Page.captureScreenshot")


class Firefox(Browser):
    name, PATH, _envelope = "firefox", "/session", {}
    LOGGED = ("log.entryAdded",)
    # Under remote control Firefox turns off most of its traffic itself, but only once it is up.
    OFF = """app.normandy.enabled app.update.auto browser.newtabpage.enabled browser.newtab.preload
        browser.region.update.enabled browser.search.update browser.aboutwelcome.enabled
        browser.safebrowsing.blockedURIs.enabled browser.safebrowsing.downloads.enabled
        browser.safebrowsing.malware.enabled browser.safebrowsing.phishing.enabled
        datareporting.healthreport.uploadEnabled datareporting.policy.dataSubmissionEnabled
        datareporting.usage.uploadEnabled toolkit.telemetry.unified dom.push.connection.enabled
        extensions.getAddons.cache.enabled extensions.systemAddon.update.enabled
        extensions.update.enabled media.gmp-manager.updateEnabled browser.ml.enable
        network.captive-portal-service.enabled network.connectivity-service.enabled
        dom.ipc.processPrelaunch.enabled fission.autostart general.smoothScroll
        places.history.enabled browser.pagethumbnails.enabled""".split()
    PREFERENCES = {
        **dict.fromkeys(OFF, False),
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "network.trr.mode": 5,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        "browser.sessionhistory.max_total_viewers": 0,
        "browser.startup.page": 0,
        "ui.prefersReducedMotion": 1,
    }

    def _prepare(self, env):
        env["MOZ_REMOTE_SETTINGS_DEVTOOLS"] = env["MOZ_CRASHREPORTER_DISABLE"] = "1"
        lines = (f'user_pref("{k}", {json.dumps(v)});\n' for k, v in self.PREFERENCES.items())
        (self.home / "user.js").write_text("".join(lines))
        flags = "--headless --no-remote --remote-debugging-port=0 --remote-allow-system-access"
        return [*flags.split(), "--profile", str(self.home), "about:blank"]

    def _open_tab(self):
        self._call("session.new", capabilities={})
        self._tab, self._window = (
            {"context": self._call("browsingContext.getTree", **scope)["contexts"][0]["context"]}
            for scope in ({}, {"moz:scope": "chrome"})
        )
        self._call("session.subscribe", events=self.LOGGED, contexts=[self._tab["context"]])
        self._evaluate("gBrowser.selectedBrowser.focus()", self._window)

    def _navigate(self, url):
        self._call("browsingContext.navigate", **self._tab, url=url, wait="complete")

    def _emulate(self, width, height, scheme):
        size = {"width": width, "height": height}
        self._call("browsingContext.setViewport", **self._tab, viewport=size)
        override = "gBrowser.selectedBrowser.browsingContext.prefersColorSchemeOverride"
        self._evaluate(f"{override} = '{scheme}'", self._window)

    def _evaluate(self, expression, target=None):
        target = target or self._tab
        return self._call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )

    def _perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._call("input.performActions", **self._tab, actions=[source])

    def _press(self, chords):
        actions = [
            {"type": kind, "value": KEYS[key][1] if key in KEYS else key}
            for chord in chords
            for kind, keys in (("keyDown", chord), ("keyUp", chord[::-1]))
            for key in keys
        ]
        self._perform("key", actions)

    def _mouse(self, steps):
        actions = [
            {"type": "pointer" + step.title(), "button": 0}
            if isinstance(step, str)
            else {"type": "pointerMove", "x": round(step[0]), "y": round(step[1])}
            for step in steps
        ]
        self._perform("pointer", actions)
        self._call("input.releaseActions", **self._tab)  # or the next click would count as a second

    def _screenshot(self):
        return self._call("browsingContext.captureScreenshot", **self._tab)


@contextlib.contextmanager
def start_browser(name):
    kind, programs = {
        "chromium": (Chromium, ["chromium"]),
        "firefox": (Firefox, ["firefox-esr", "firefox"]),
    }[name]
    program = next(filter(None, map(shutil.which, programs)), None)
    if not program:
        pytest.skip(f"{name} is not installed")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        with contextlib.closing(kind(program, home)) as started:
            yield started


@pytest.fixture(scope="session")
def browsers():
    """Gives a browser by its name. Each starts when it is first asked for, and only once."""
    started = {}
    with contextlib.ExitStack() as stack:

        def get(name):
            if name not in started:
                started[name] = stack.enter_context(start_browser(name))
            return started[name]

        yield get


@pytest.fixture(params=["chromium", "firefox"])
def browser(request, browsers):
    """Runs a test in each browser. No page may log anything."""
    chosen = browsers(request.param)
    chosen.log.clear()
    yield chosen
    chosen.run("")
    assert not chosen.log, chosen.log[0]


def charts(page):
    """The data of each chart in the text of a page."""
    return [json.loads(text) for text in re.findall("application/json>(.*?)</script>", page)]
