/*
 * What lies in each appsink. It tells nobody when the application takes a buffer, but it hands that
 * over in a sample, and takes a reference to the sample, for which there is a hook. The sample does
 * not say which appsink it is from: where two get the very same buffers, neither can be followed.
 */
#pragma once

#include "onboard/gst-plugin/graph.h"

/* Around a push of @data, a buffer or a list, into an appsink. */
void appsink_offer(struct traced_pad *inlet, GstMiniObject *data);
void appsink_offered(struct traced_pad *inlet, int64_t now_ns);

/* For any sample that gains a reference. */
void appsink_take(GstSample *sample);

/* These take any element: one that has thrown away what it held, and one that goes. */
void appsink_empty(struct traced_element *element);
void appsink_forget(struct traced_element *element);
