/*
 * A pipeline as spans on its streaming threads, for what is asked of any spans. Each call of an
 * element is one: from the buffer's arrival to the element's first push, or to the end of the call
 * if there is none. An element that pushes from a thread of its own has one from each push's return
 * to the next push. A span thus holds the element's waiting, and no other element's work.
 */
#pragma once

#include "model/view.h"

/* Only the plugin names threads by their ids. Elements that worked in several are left out. */
MUST_CHECK struct error *pipeline_thread_spans(const struct view *view, struct span_trace **out);
