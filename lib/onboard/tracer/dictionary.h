/* What events refer to by number, and the notes. Everything here needs bpt_lock(). */
#pragma once

#include "onboard/tracer/boardprof_tracer.h"

enum bpt_output_kind {
	BPT_OWN_FILE,
	BPT_WINDOW, /* that somebody takes from outside */
	BPT_OUTPUTS
};

/* Interned texts, numbered from 0. They stay in place until the table goes. */
struct bpt_texts {
	struct bpt_text {
		char *text;
		void *object; /* freed with it */
	} * items;
	uint32_t count;
	uint32_t *slots; /* open addressing; an index plus one, or 0 */
	uint32_t slot_count;
};

struct bpt_type_entry {
	struct bpt_type public;
	uint32_t label; /* its part of its events' labels */
	uint64_t tracer_serial;
	struct bpt_tracer *tracer;
	const char *name;
	bool muted;
	char fields[];
};

struct bpt_note {
	struct bpt_note *next;
	int64_t time_ns;
	int32_t tid;
	uint32_t key, track;
	bool replaced;
	uint64_t file_serials[BPT_OUTPUTS]; /* of the last files that got it */
	char text[];
};

struct bpt_dictionary {
	struct bpt_texts types, strings;
	struct bpt_note *notes; /* oldest first */
	uint64_t note_serial;	/* changes with them */
	size_t bytes;
};

void bpt_dictionary_deinit(struct bpt_dictionary *dictionary);

/* Sets each type's switch from the tracer's state. */
void bpt_types_refresh(struct bpt_tracer *tracer);

int bpt_note_add(struct bpt_tracer *tracer, const char *key, uint32_t track, const char *text);
void bpt_note_remove(struct bpt_dictionary *dictionary, struct bpt_note **link);
