/*
 * Private to the scan: the meaning of one line, given those before it. All that the tokenizer did
 * not take for a row or a frame's end comes here, in order.
 */
#pragma once

#include "formats/apitrace/fields.h"
#include "formats/apitrace/scan.h"

enum apitrace_section {
	SECTION_STANDARD, /* the one in which the tokenizer is right */
	SECTION_CALLS,	  /* in another order, or from a metric table */
	SECTION_FRAMES,
	SECTION_SKIPPED,
	SECTION_TRAILER,
};

struct line_state {
	const char *file;
	struct apitrace_facts facts;
	struct names names;
	uint64_t number; /* of the last line seen */
	enum apitrace_section section;
	struct field_order order;
	struct strbuf fields; /* behind @order, unless that is the standard one */

	bool run_has_data; /* rows or frames have come since the last Rendered line */
	bool run_has_calls;
	bool lists_metrics;
	uint64_t frame_rows, frame_tables;
	uint64_t garbled_rows; /* skipped lines that have a row behind other text */
	uint64_t first_skipped_number;
	char *first_skipped;

	struct strbuf clean; /* the current line, without colour codes and its end */
	struct apitrace_row row;
};

void line_state_deinit(struct line_state *state);

/* Leaves @event alone if the line yields none. A row's name is a number in @state->names. */
MUST_CHECK struct error *line_interpret(struct line_state *state, const char *text, size_t length,
					bool unterminated, struct apitrace_event *event);

MUST_CHECK struct error *line_intern_name(struct line_state *state, const char *name, size_t length,
					  uint32_t *id);

/* At the end: settles the facts and their warnings. */
MUST_CHECK struct error *line_state_conclude(struct line_state *state, bool allow_empty);

/* Each returns false for a line of another kind. */
bool line_parse_rendered(const char *line, struct apitrace_rendered *rendered);
bool line_is_error(const char *line);
bool line_is_header(const char *line);

/* Whether @head starts a trace, as opposed to its profile. */
bool head_is_trace(const char *head, size_t length);
