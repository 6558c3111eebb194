/*
 * Folded stacks, which flame graph tools exchange: a line is `root;...;leaf WEIGHT`, or has two
 * weights, as from difffolded.pl. The file states no unit, so a weight is never taken for a time.
 *
 * A name may end in a mark: _[k] for the kernel, _[j] for generated and _[i] for inlined code.
 * "[libfoo.so]" is a library's code that has no name. The format has no way to quote, so we write
 * \xNN for a byte that would be taken for part of it, and read that back.
 */
#pragma once

#include "model/stacks.h"

#define FOLDED_KERNEL "_[k]"
#define FOLDED_GENERATED "_[j]"
#define FOLDED_INLINED "_[i]"
#define FOLDED_MARK_BYTES 4

/* Writes the file whole or not at all, and counts its @lines. A thread's name is the root. */
MUST_CHECK struct error *folded_save(const struct stacks *stacks, const char *path, int64_t *lines);
