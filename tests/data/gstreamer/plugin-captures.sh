#!/bin/sh
# Makes the plugin's captures in this folder, from the root of the checkout, after `make test`.
# The planted costs are in microseconds.
set -eu
video=video/x-raw,format=I420,width=64,height=48,framerate=50/1

capture() {
	name=$1 tracers=$2
	shift 2
	rm -f "tests/data/gstreamer/$name.bpt"
	GST_PLUGIN_PATH=build/gstreamer-1.0 GST_TRACERS=$tracers \
		BOARDPROF_OUTPUT=tests/data/gstreamer/$name.bpt build/tests/gst_player "$@"
}

# `slow` is the bottleneck. The other branch is a bin, ends in lists, and has two detections a frame.
capture tee 'boardprof(period=0.25);buffer(filter=^enc);detections(filter=^infer)' "
	videotestsrc name=src num-buffers=40 ! $video ! tee name=t
	t. ! queue name=q_slow max-size-buffers=5 ! identity name=slow sleep-time=20000 !
		fakesink name=sink_slow
	t. ! ( name=coder queue name=q_enc ! identity name=infer ! jpegenc name=enc !
		rtpjpegpay name=pay mtu=300 ! fakesink name=sink_enc )" regions=infer

# `slow` makes the leaky queue drop half the frames.
capture leaky 'boardprof(period=0.25)' "
	videotestsrc name=src is-live=true num-buffers=40 ! $video !
	queue name=q leaky=downstream max-size-buffers=2 ! identity name=slow sleep-time=40000 !
	fakesink name=sink"

# No bottleneck: the sink's clock sets the pace. Source b takes 5 ms longer to the mixer.
capture mixer 'boardprof(period=0.25)' "
	compositor name=mix ! fakesink name=sink sync=true
	videotestsrc name=a num-buffers=30 ! $video ! mix.
	videotestsrc name=b num-buffers=30 ! $video ! identity name=delay sleep-time=5000 ! mix."
