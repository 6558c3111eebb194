/* Kernel traces in text: from tracefs, from "trace-cmd report", or inside a systrace page. */
#pragma once

#include "formats/ftrace/recorder.h"
#include "io/input.h"

bool ftrace_text_sniff(const char *head, size_t length);
MUST_CHECK struct error *ftrace_text_read(struct input *input, struct recorder *recorder);
