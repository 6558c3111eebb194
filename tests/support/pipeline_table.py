"""
Pipelines that people run, each of which can be played healthy or with one planted cause.

In the texts, SLOW is an identity that sleeps, and NAP and STEP are microseconds: what the planted
part takes for a frame, and the time between a producer's frames. Frames are due every 40 ms.
"""
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.gst_plugin import PLAYER, player_env
from support.sshd import HANG_LIMIT_S

CAPS = "video/x-raw,format=I420,width=64,height=48,framerate=25/1"
X264 = "x264enc tune=zerolatency speed-preset=ultrafast threads=1"
H264_RTP = "application/x-rtp,media=video,encoding-name=H264,clock-rate=90000,payload=96"
UDP_IN = "udpsrc name=in address=127.0.0.1 port=0"
UDP_OUT = "udpsink name=out host=127.0.0.1 bind-address=127.0.0.1 port=PORT"
APPSRC = f"appsrc name=src is-live=true format=time num-buffers=30 caps={CAPS}"
MICROPHONE = (
    "audiotestsrc name=mic is-live=true num-buffers=30 samplesperbuffer=1920"
    " ! audio/x-raw,rate=48000"
)


def camera(name="src", more="", frames=30):
    return f"videotestsrc name={name} is-live=true num-buffers={frames} {more} ! {CAPS}"


CAMERA = camera()


@dataclass
class Case:
    pipeline: str
    actions: str = ""
    culprit: str = "slow"
    source: str = "src:src"  # where the path to `sink` must start
    before: str = ""  # is played to its end first
    sender: str = ""  # another process, which sends to PORT or the socket
    server: str = ""  # what an RTSP server on PORT plays
    healthy_us: int = 2000


TABLE = {
    "capture": Case(f"{CAMERA} ! videoconvert ! SLOW ! fakesink name=sink sync=true"),
    "capture-busy": Case(f"{CAMERA} ! queue ! SLOW ! fakesink name=sink", healthy_us=32500),
    "leaky-queue": Case(
        f"{CAMERA} ! queue leaky=downstream max-size-buffers=8 ! SLOW ! fakesink name=sink"
    ),
    "jpeg": Case(f"{CAMERA} ! queue ! SLOW ! jpegenc ! avimux ! fakesink name=sink"),
    "x264": Case(f"{CAMERA} ! SLOW ! {X264} ! fakesink name=sink"),
    "x264-lookahead": Case(
        f"{CAMERA} ! queue ! SLOW ! x264enc speed-preset=veryfast threads=2 rc-lookahead=3"
        " ! h264parse ! fakesink name=sink"
    ),
    "mpegts": Case(f"{CAMERA} ! SLOW ! {X264} ! h264parse ! mpegtsmux ! fakesink name=sink"),
    "mpegts-audio": Case(
        f"{CAMERA} ! queue ! SLOW ! {X264} ! h264parse ! mpegtsmux name=mux ! fakesink name=sink"
        f" {MICROPHONE} ! queue ! opusenc complexity=0 ! mux."
    ),
    "mp4-fragments": Case(
        f"{CAMERA} ! SLOW ! {X264} ! h264parse ! mp4mux fragment-duration=200 ! fakesink name=sink"
    ),
    "matroska-audio": Case(
        f"{CAMERA} ! queue ! SLOW ! {X264} ! matroskamux name=mux ! fakesink name=sink"
        f" {MICROPHONE} ! queue ! opusenc complexity=0 ! mux."
    ),
    "flv": Case(f"{CAMERA} ! {X264} ! h264parse ! queue ! SLOW ! flvmux ! fakesink name=sink"),
    "tee": Case(
        f"{CAMERA} ! tee name=t ! queue max-size-buffers=3 ! SLOW ! fakesink name=sink"
        f" t. ! queue ! {X264} ! mpegtsmux ! fakesink async=false"
    ),
    "compositor-one": Case(f"{CAMERA} ! compositor ! SLOW ! fakesink name=sink"),
    "compositor-two": Case(
        f"compositor name=mix ! fakesink name=sink sync=true {camera('other')} ! queue ! mix."
        f" {CAMERA} ! queue leaky=downstream max-size-buffers=8 ! SLOW ! mix."
    ),
    "compositor-device": Case(
        f"compositor name=mix ! fakesink name=sink {camera('other')} ! queue ! mix."
        f" {CAMERA} ! queue ! mix.",
        "device=mix,NAP",
        culprit="mix",
    ),
    "audiomixer": Case(
        f"audiomixer name=mix output-buffer-duration=40000000 latency=200000000 ! SLOW"
        f" ! fakesink name=sink {MICROPHONE} ! mix. {MICROPHONE.replace('=mic', '=src')} ! mix."
    ),
    "decodebin": Case(
        "filesrc location=clip.mp4 ! decodebin ! SLOW ! fakesink name=sink sync=true",
        before=f"videotestsrc num-buffers=30 ! {CAPS} ! {X264} ! mp4mux"
        " ! filesink location=clip.mp4",
        source="qtdemux0:video_0",
    ),
    "decodebin3": Case(
        "filesrc location=clip.mkv ! decodebin3 ! videoconvert ! queue max-size-buffers=2 ! SLOW"
        " ! fakesink name=sink sync=true",
        before=f"videotestsrc num-buffers=30 ! {CAPS} ! jpegenc ! matroskamux"
        " ! filesink location=clip.mkv",
        source="matroskademux0:video_0",
    ),
    "rtp-send": Case(
        f"rtpbin name=rtp {CAMERA} ! {X264} ! SLOW ! rtph264pay ! rtp.send_rtp_sink_0"
        " rtp.send_rtp_src_0 ! fakesink name=sink sync=true"
    ),
    "rtp-receive": Case(
        f"{UDP_IN} caps={H264_RTP} ! rtpjitterbuffer latency=100 ! rtph264depay ! h264parse"
        " ! openh264dec ! SLOW ! fakesink name=sink",
        "serve=in",
        sender=f"{CAMERA} ! {X264} ! video/x-h264,profile=baseline ! rtph264pay ! {UDP_OUT}",
    ),
    "rtsp-tcp": Case(
        "rtspsrc location=rtsp://127.0.0.1:PORT/camera protocols=tcp latency=100 ! decodebin"
        " ! videoconvert ! identity eos-after=30 ! SLOW ! fakesink name=sink",
        server=f"( {camera(frames=-1)} ! {X264} ! video/x-h264,profile=baseline"
        " ! rtph264pay name=pay0 config-interval=-1 )",
        source="rtpsession0:recv_rtp_src",
    ),
    "shm": Case(
        f"shmsrc name=in socket-path=socket is-live=true do-timestamp=true num-buffers=30 ! {CAPS}"
        " ! SLOW ! fakesink name=sink",
        sender=f"{camera(more='pattern=black', frames=-1)} ! shmsink name=out socket-path=socket"
        " shm-size=1000000 wait-for-connection=false",
    ),
    "appsink-drop": Case(
        f"{CAMERA} ! queue ! jpegenc ! appsink name=sink sync=false max-buffers=2 drop=true",
        "consume=sink,NAP",
        culprit="sink",
    ),
    "appsink-backlog": Case(
        f"{CAMERA} ! queue ! jpegenc ! appsink name=sink", "consume=sink,NAP", culprit="sink"
    ),
    "appsink-blocking": Case(
        f"{CAMERA} ! queue ! appsink name=sink sync=false max-buffers=1",
        "consume=sink,NAP",
        culprit="sink",
    ),
    "appsink-callback": Case(
        f"{CAMERA} ! queue ! appsink name=sink sync=false", "callback=sink,NAP", culprit="sink"
    ),
    "appsrc-backlog": Case(f"{APPSRC} ! SLOW ! jpegenc ! fakesink name=sink", "produce=src,40000"),
    "appsrc-producer": Case(
        f"{APPSRC} ! queue ! jpegenc ! fakesink name=sink", "produce=src,STEP", culprit="src"
    ),
    "appsrc-not-live": Case(
        f"{APPSRC} is-live=false ! queue ! jpegenc ! appsink name=sink sync=false",
        "consume=sink,0 produce=src,STEP",
        culprit="src",
    ),
}


@contextmanager
def serving(command, env):
    """Runs a program until the block ends, and gives the port that it names."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=env, **pipes) as program:
        try:
            yield program.stdout.readline().split()[1]
            program.communicate(timeout=HANG_LIMIT_S)
            assert program.returncode == 0
        finally:
            program.kill()


def play(gst_env, case, planted, name="run"):
    """Leaves NAME.bpt, and NAME.sender.bpt if the case has a sender."""
    nap_us = 90000 if planted else case.healthy_us

    def command(pipeline, actions="", port=""):
        words = {"SLOW": "identity name=slow sleep-time=NAP", "NAP": nap_us, "PORT": port}
        words["STEP"] = max(nap_us, 40000)
        for word, meaning in words.items():
            pipeline, actions = (text.replace(word, str(meaning)) for text in (pipeline, actions))
        return [PLAYER, pipeline, *actions.split()]

    def run(command, env):
        subprocess.run(
            command, env=env, check=True, timeout=HANG_LIMIT_S, stdout=subprocess.DEVNULL
        )

    untraced = player_env(gst_env, None)
    env = player_env(gst_env, BOARDPROF_OUTPUT=f"{name}.bpt")
    sender_env = player_env(gst_env, BOARDPROF_OUTPUT=f"{name}.sender.bpt")
    if case.before:
        run(command(case.before), untraced)
    if case.server:
        server = [sys.executable, Path(__file__).with_name("rtsp_server.py"), case.server]
        with serving(server, untraced) as port:
            run(command(case.pipeline, port=port), env)
    elif "PORT" in case.sender:
        with serving(command(case.pipeline, case.actions), env) as port:
            run(command(case.sender, port=port), sender_env)
    elif case.sender:
        with serving(command(case.sender, "serve="), sender_env):
            run(command(case.pipeline), env)
    else:
        run(command(case.pipeline, case.actions), env)
