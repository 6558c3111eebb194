/* Kernel traces in text: in any layout of text_head.h, alone or inside a systrace page. */
#pragma once

#include "formats/ftrace/recorder.h"
#include "io/input.h"

bool ftrace_text_sniff(const char *head, size_t length);
MUST_CHECK struct error *ftrace_text_read(struct input *input, struct recorder *recorder);
