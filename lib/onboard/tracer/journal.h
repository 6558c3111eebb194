/* Turns a tracer's rings and dictionary into the chunks of its files. For the writer thread. */
#pragma once

#include "onboard/tracer/sink.h"
#include "onboard/tracer/state.h"

struct bpt_journal {
	struct bpt_tracer *tracer;
	struct bpt_sink sink;
	int64_t start_ns;
	uint64_t sequence;
	bool writing;		/* the write in progress has something in it */
	uint64_t unsafe_events; /* taken from rings since the last flush */

	/* What the current file has. */
	uint64_t file_serial; /* from 1 */
	uint64_t writes, note_serial;
	uint32_t strings, types;
};

/* Writes the header of the first file. */
void bpt_journal_begin(struct bpt_journal *journal);
/* Writes what is new, if anything is. Events younger than @margin_ns wait, if there is room. */
void bpt_journal_write(struct bpt_journal *journal, int64_t margin_ns);
void bpt_journal_end(struct bpt_journal *journal);
