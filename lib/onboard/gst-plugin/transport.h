/* Buffers that leave the process or enter it: how to know them again, and which packets are lost.
 */
#pragma once

#include "onboard/gst-plugin/graph.h"

/* @pad pushes @data, a buffer or a list, into @sink, which sends it away. */
void transport_leave(const struct traced_pad *pad, const struct traced_element *sink,
		     GstMiniObject *data, int64_t now_ns);

/* @pad pushes @data, which has come from outside. */
void transport_enter(struct traced_pad *pad, GstMiniObject *data, int64_t now_ns);
