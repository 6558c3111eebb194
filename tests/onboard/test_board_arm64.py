"""What `make board-arm64` builds, at work in arm64's own GStreamer under qemu-user."""
import os
import subprocess

from support.analysis import tables
from support.programs import ROOT, skip_optional

BUILT = ROOT / "build" / "board-arm64"
SYSROOT = BUILT / "sysroot"


def emulate(*command, **env):
    if not (BUILT / "gstreamer-1.0").exists():
        skip_optional("needs make board-arm64, which downloads")
    subprocess.run(["qemu-aarch64", "-L", SYSROOT, *command], env=os.environ | env, check=True)


def test_the_plugin_times_a_pipeline():
    emulate(
        SYSROOT / "usr/bin/gst-launch-1.0",
        *"fakesrc num-buffers=20 ! queue ! identity name=slow sleep-time=9000 ! fakesink".split(),
        GST_PLUGIN_SYSTEM_PATH=str(SYSROOT / "usr/lib/aarch64-linux-gnu/gstreamer-1.0"),
        GST_PLUGIN_PATH=str(BUILT / "gstreamer-1.0"),
        GST_REGISTRY_FORK="no",
        GST_TRACERS="boardprof",
        BOARDPROF_OUTPUT="run.bpt",
    )
    (slow,) = tables(["run.bpt"], "show-elements ^slow$")["elements"]
    assert slow["count"] == 20 and slow["p50_ns"] >= 9_000_000


def test_the_tracer_records_its_example():
    emulate(BUILT / "tracer/pipeline", "-frames", "5", BOARDPROF_OUTPUT="run.bpt")
    assert 5 in {row["count"] for row in tables(["run.bpt"], "show-spans")["spans"]}
