/* The records of what passes a pad. */
#pragma once

#include "onboard/gst-plugin/stack.h"

/*
 * @data, a buffer or a list, leaves the src pad. @working is the frame in which the pad's element
 * is at work, or NULL if that is unknown.
 */
void push_record(struct traced_pad *pad, GstMiniObject *data, struct stack_frame *working,
		 int64_t now_ns, struct parcel *parcel, struct parents *parents);

/* Remembers the input of a push into an element, which may come out later. */
void push_hold_input(struct stack_frame *frame);

/* The sink that @inlet belongs to has dealt with @parcel, which took it @sink_ns. */
void push_record_arrival(const struct traced_pad *inlet, const struct parcel *parcel,
			 int64_t sink_ns, int64_t now_ns);
