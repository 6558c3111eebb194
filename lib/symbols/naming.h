/* Turns samples, which hold addresses, into stacks of functions. */
#pragma once

#include "model/stacks.h"
#include "symbols/unwind.h"

struct raw_sample {
	uint32_t pid, tid;
	int64_t weight;
	uint64_t address;
	bool in_kernel, in_guest;
	/* The kernel's own walk: 8 bytes each, leaf first, with PERF_CONTEXT_ marks. May be NULL.
	 */
	const char *chain;
	size_t chain_length;
	struct stack_copy copy;
};

struct namer *namer_create(struct binaries *binaries, struct processes *processes);
void namer_destroy(struct namer *namer);

/* Names it by the maps as they are now. */
MUST_CHECK struct error *namer_add(struct namer *namer, const struct raw_sample *sample);

/* Hands the stacks over, and warns of binaries that mattered and were not found. */
struct stacks *namer_finish(struct namer *namer, const char *file, struct strlist *warnings);
