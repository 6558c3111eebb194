/* What the reader and the writer of a .stacks file share. docs/formats.md describes the format. */
#pragma once

#include "model/stacks.h"

#define STACKS_FILE_MARK "boardprof-stacks "
#define STACKS_FILE_VERSION 1

/* A line "KEY NUMBER" for a member of struct stack_facts. It is left out where that is 0. */
struct stored_fact {
	const char *key; /* NULL after the last */
	size_t offset;
	bool is_flag; /* a bool; else an int64_t */
};

extern const struct stored_fact stored_facts[];
extern const char *const code_kind_words[CODE_THREAD + 1];
