"""Serves the pipeline in its argument at rtsp://127.0.0.1:PORT/camera, until its input ends."""
import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
factory = GstRtspServer.RTSPMediaFactory(launch=sys.argv[1], protocols=GstRtsp.RTSPLowerTrans.TCP)
server.get_mount_points().add_factory("/camera", factory)
assert server.attach(None)
print("port", server.get_bound_port(), flush=True)
loop = GLib.MainLoop()
GLib.io_add_watch(0, GLib.PRIORITY_DEFAULT, GLib.IO_HUP, lambda *_: loop.quit())
loop.run()
