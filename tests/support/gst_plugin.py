"""Running pipelines under the GStreamer plugin, and reading its records as they are."""
import os
import subprocess
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.programs import BUILD

PLUGIN_DIR = BUILD / "gstreamer-1.0"
PLAYER = BUILD / "tests" / "gst_player"
PLUGINS = """debug coreelements coretracers videotestsrc audiotestsrc videorate compositor
    audiomixer jpeg rtp isomp4 matroska playback typefindfunctions app udp rtpmanager x264
    flv""".split()
if os.environ.get("BOARDPROF_PLAY_PIPELINES"):
    PLUGINS += "rtsp shm videoparsersbad mpegtsmux openh264 avi opus videoconvertscale".split()
# The prefix of another version, to run the same plugin and player on.
OTHER_GSTREAMER = os.environ.get("BOARDPROF_GSTREAMER")
TEXTS = {"name", "factory", "text", "label", "gstreamer"}


@pytest.fixture(scope="session")
def gst_env(tmp_path_factory):
    """A GStreamer with just the plugins that the tests use, since scanning all takes seconds."""
    folder = tmp_path_factory.mktemp("gstreamer")
    query = ["pkg-config", "--variable=pluginsdir", "gstreamer-1.0"]
    system = Path(subprocess.check_output(query, text=True).strip())
    runtime = {}
    if OTHER_GSTREAMER:
        system = Path(OTHER_GSTREAMER, "lib", "gstreamer-1.0")
        runtime = {"LD_LIBRARY_PATH": str(system.parent)}
    (folder / "plugins").mkdir()
    for name in PLUGINS:
        (folder / "plugins" / f"libgst{name}.so").symlink_to(system / f"libgst{name}.so")
    env = runtime | {
        "GST_PLUGIN_SYSTEM_PATH": str(folder / "plugins"),
        "GST_REGISTRY": str(folder / "registry.bin"),
        "GST_REGISTRY_FORK": "no",  # the scanner cannot load a plugin with sanitizers
        "GST_DEBUG_NO_COLOR": "1",
    }
    # Scanning the plugins outgrows GLib's first table of quarks, which it leaks on purpose.
    scanning = player_env(env, None, ASAN_OPTIONS="detect_leaks=0")
    subprocess.run([PLAYER, "fakesrc num-buffers=1 ! fakesink"], env=scanning, check=True)
    return env


def player_env(gst_env, tracers="boardprof", **more):
    """A variable given as None is left out."""
    env = {**os.environ, **gst_env, "GST_PLUGIN_PATH": str(PLUGIN_DIR), "G_SLICE": "always-malloc"}
    env |= {"GST_TRACERS": tracers, "BOARDPROF_OUTPUT": "run.bpt", "G_DEBUG": "fatal-warnings"}
    return {name: value for name, value in (env | more).items() if value is not None}


def starve_writer():
    """
    As a preexec_fn, makes a small ring run over. On one processor, and with no preemption by a
    thread that wakes, the tracer's writer waits while the pipeline uses up its time slices.
    """
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def read_texts(path):
    """The string chunks: a tag, a length, a number in 7-bit groups, and a text with its NUL."""
    data, texts = Path(path).read_bytes(), {}
    at = data.index(b"\n") + 1

    def number():
        nonlocal at
        value = shift = 0
        while True:
            value |= (data[at] & 127) << shift
            at, shift = at + 1, shift + 7
            if data[at - 1] < 128:
                return value

    while at + 5 <= len(data):
        tag, end = data[at], at + 5 + int.from_bytes(data[at + 1 : at + 5], "little")
        at += 5
        if tag == ord("S") and end <= len(data):
            index = number()
            texts[index] = data[at : end - 1].decode()
        at = end
    return texts


class Capture:
    def __init__(self, path="run.bpt"):
        dump = subprocess.check_output([BUILD / "tests" / "tracer_dump", path], text=True)
        texts = read_texts(path)  # afterwards, since the file may be growing
        self.records = defaultdict(list)
        for line in dump.splitlines():
            what, *cells = line.split("\t")
            if what == "end":
                self.ending, self.lost = cells[0], int(cells[2])
            elif what == "event":
                values = dict(zip(cells[4].split(","), map(int, cells[6:])))
                values |= {key: texts[values[key]] for key in TEXTS & values.keys()}
                record = SimpleNamespace(time=int(cells[1]), **values)
                self.records[cells[3].removeprefix("gst.")].append(record)
        self.names = {element.id: element.name for element in self.records["element"]}
        for pad in self.records["pad"]:
            self.names[pad.id] = f"{self.names[pad.element]}:{pad.name}"

    def select(self, kind, **names):
        """The records whose fields name these elements or pads."""
        return [
            record
            for record in self.records[kind]
            if all(self.names.get(getattr(record, key)) == name for key, name in names.items())
        ]

    def turns(self, element):
        return [turn for turn in self.select("work", element=element) if turn.buffers]

    def totals(self, name):
        if ":" in name:
            return self.select("pad_totals", pad=name)[-1]
        return self.select("element_totals", element=name)[-1]

    def links(self):
        return {(self.names[link.src], self.names[link.sink]) for link in self.records["link"]}
