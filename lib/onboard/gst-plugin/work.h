/* Tells an element's work from its waiting, and records both. records.h defines a call. */
#pragma once

#include "onboard/gst-plugin/stack.h"

/* At the end of the push, pull or event in @frame, which has a callee. */
void work_end_call(struct stack_frame *frame, unsigned buffers, int64_t now_ns);

/*
 * The element has made @buffers outside any push into it, from @parents if it has inputs. Takes
 * what
 * @frame has spent.
 */
void work_end_own(struct traced_element *element, struct stack_frame *frame, unsigned buffers,
		  const struct parents *parents, int64_t now_ns);
