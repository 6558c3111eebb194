/* Turns a tracer's rings and dictionary into the chunks of its files. For the writer thread. */
#pragma once

#include "onboard/tracer/sink.h"
#include "onboard/tracer/state.h"

struct bpt_output {
	struct bpt_sink sink;
	bool is_open;

	/* What its current file has. */
	uint64_t file_serial; /* from 1 */
	uint32_t strings, types;
};

struct bpt_journal {
	struct bpt_tracer *tracer;
	struct bpt_output outputs[BPT_OUTPUTS]; /* each gets all events while it is open */
	int64_t start_ns;
	uint64_t sequence, writes; /* the own file's number, and how many writes it has had */
	uint64_t note_serial;
	bool writing;		/* the write in progress has something in it */
	uint64_t unsafe_events; /* taken from rings since the last flush */
};

/* Writes the header of an output whose sink is ready. */
void bpt_journal_begin(struct bpt_journal *journal, enum bpt_output_kind kind);
/* Writes what is new, if anything is. Events younger than @margin_ns wait, if there is room. */
void bpt_journal_write(struct bpt_journal *journal, int64_t margin_ns);
void bpt_journal_end(struct bpt_journal *journal, enum bpt_output_kind kind);
