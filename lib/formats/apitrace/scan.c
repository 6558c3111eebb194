#include "formats/apitrace/scan.h"

#include "formats/apitrace/lines.h"
#include "formats/apitrace/tokenize.h"
#include "io/input_chunks.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(CHUNK_PADDING >= TOKENIZE_PADDING, "a tokenizer would read outside its chunk");

#define NOT_MAPPED UINT32_MAX
#define PREFETCH_ROWS 32

struct parsed_chunk {
	struct batch batch;
	size_t whole_length; /* without a last line that is unterminated */
	uint32_t *name_ids;  /* from the batch's numbers to the scan's */
	size_t name_id_count;
};

struct apitrace_scan {
	struct input *input;
	struct apitrace_scan_options options;
	struct chunk_reader *chunks;
	struct line_state lines;
	bool started, ended;

	const struct chunk *chunk;
	size_t offset, row, mark; /* how much of the chunk has been handed out */
};

static void parse_chunk(const struct chunk *chunk, const void *tokenizer)
{
	struct parsed_chunk *parsed = chunk->state;
	parsed->whole_length = chunk->length;
	if (chunk->unterminated) {
		const char *newline = memrchr(chunk->text, '\n', chunk->length - 1);
		parsed->whole_length = newline ? newline + 1 - chunk->text : 0;
	}
	batch_tokenize(&parsed->batch, tokenizer, chunk->text, parsed->whole_length);
	while (parsed->name_id_count < parsed->batch.names.count)
		*ARRAY_PUSH(parsed->name_ids, parsed->name_id_count) = NOT_MAPPED;
}

static void parsed_chunk_deinit(void *state)
{
	struct parsed_chunk *parsed = state;
	batch_deinit(&parsed->batch);
	free(parsed->name_ids);
}

struct apitrace_scan *apitrace_scan_create(struct input *input,
					   const struct apitrace_scan_options *options)
{
	struct apitrace_scan *scan = xcalloc(1, sizeof(*scan));
	scan->input = input;
	if (options)
		scan->options = *options;
	scan->lines.file = input_name(input);
	scan->lines.order = standard_field_order;
	struct chunk_options reading = {
		.parse = parse_chunk,
		.context = scan->options.tokenizer ? scan->options.tokenizer
						   : apitrace_tokenizer_at(0),
		.state_size = sizeof(struct parsed_chunk),
		.state_deinit = parsed_chunk_deinit,
		.threads = scan->options.threads,
		.chunk_bytes = scan->options.chunk_bytes,
	};
	scan->chunks = chunk_reader_create(input, &reading);
	return scan;
}

void apitrace_scan_destroy(struct apitrace_scan *scan)
{
	if (!scan)
		return;
	chunk_reader_destroy(scan->chunks);
	line_state_deinit(&scan->lines);
	free(scan);
}

struct names *apitrace_scan_names(struct apitrace_scan *scan)
{
	return &scan->lines.names;
}

struct apitrace_facts *apitrace_scan_facts(struct apitrace_scan *scan)
{
	return &scan->lines.facts;
}

static struct error *check_head(const struct apitrace_scan *scan)
{
	size_t length;
	const char *head = input_head(scan->input, &length);
	if (head_is_trace(head, length))
		return error_new(
			"%s: this is a trace, not a profile; replay it with \"profile\" or "
			"\"glretrace --pcpu\" first",
			scan->lines.file);
	if (length && !scan->options.allow_empty && !apitrace_sniff(head, length))
		return error_new(
			"%s: not an apitrace profile: it has no \"# call no ...\" header and "
			"no \"Rendered\" line",
			scan->lines.file);
	return NULL;
}

static struct error *at_line(const struct apitrace_scan *scan, struct error *err)
{
	if (!err)
		return NULL;
	err = error_prefix(err, "%s:%" PRIu64, scan->lines.file, scan->lines.number);
	return chunk_reader_blame(scan->chunks, err);
}

static int64_t later_start(int64_t latest_ns, const struct apitrace_row *row)
{
	int64_t start_ns = MAX(row->cpu_start, row->gpu_start);
	return MAX(latest_ns, start_ns);
}

static struct error *map_name(struct apitrace_scan *scan, size_t row)
{
	struct parsed_chunk *parsed = scan->chunk->state;
	uint32_t id = parsed->batch.rows[row].name;
	const struct name *name = &parsed->batch.names.items[id];
	struct error *err =
		line_intern_name(&scan->lines, name->text, name->length, &parsed->name_ids[id]);
	if (err)
		scan->lines.number += row - scan->row + 1;
	return at_line(scan, err);
}

/* Hands out the tokenizer's rows up to @end, with the scan's numbers for their names. */
static struct error *take_rows(struct apitrace_scan *scan, size_t end, struct apitrace_event *event)
{
	struct parsed_chunk *parsed = scan->chunk->state;
	struct apitrace_facts *facts = &scan->lines.facts;
	struct apitrace_row *rows = parsed->batch.rows;
	const uint32_t *name_ids = parsed->name_ids;
	int64_t latest_ns = facts->run_ns;
	bool merged = false;
	for (size_t row = scan->row; row < end; row++) {
		/* Another core has written these. */
		__builtin_prefetch(&rows[MIN(row + PREFETCH_ROWS, parsed->batch.row_count)], 1);
		if (__builtin_expect(name_ids[rows[row].name] == NOT_MAPPED, 0))
			TRY(map_name(scan, row));
		rows[row].name = name_ids[rows[row].name];
		latest_ns = later_start(latest_ns, &rows[row]);
		merged |= rows[row].merged;
	}
	facts->run_ns = latest_ns;
	facts->separate_passes |= merged;
	*event = (struct apitrace_event){ APITRACE_ROWS, rows + scan->row, end - scan->row };
	scan->lines.number += event->count;
	scan->row = end;
	return NULL;
}

static struct error *take_line(struct apitrace_scan *scan, struct apitrace_event *event)
{
	const struct chunk *chunk = scan->chunk;
	const char *text = chunk->text + scan->offset;
	size_t length = (const char *)memchr(text, '\n', chunk->length - scan->offset) - text;
	scan->offset += length + 1;
	scan->lines.number++;
	bool unterminated = chunk->unterminated && scan->offset == chunk->length;
	TRY(at_line(scan, line_interpret(&scan->lines, text, length, unterminated, event)));
	if (event->count) {
		struct apitrace_facts *facts = &scan->lines.facts;
		facts->run_ns = later_start(facts->run_ns, event->rows);
		facts->separate_passes |= event->rows->merged;
	}
	return NULL;
}

/* Moves on within the chunk, by a run of rows or by one line. */
static struct error *step(struct apitrace_scan *scan, struct apitrace_event *event)
{
	const struct parsed_chunk *parsed = scan->chunk->state;
	const struct batch *batch = &parsed->batch;
	const struct batch_mark *mark =
		scan->mark < batch->mark_count ? &batch->marks[scan->mark] : NULL;
	bool standard = scan->lines.section == SECTION_STANDARD;

	size_t rows_end = mark ? mark->rows_before : batch->row_count;
	if (scan->row < rows_end && standard) {
		scan->offset = mark ? mark->begin : parsed->whole_length;
		return take_rows(scan, rows_end, event);
	}
	if (scan->row < rows_end) {
		scan->row++;
	} else if (mark) {
		scan->mark++;
		if (mark->is_frame_end && standard) {
			scan->offset = mark->end;
			scan->lines.number++;
			event->kind = APITRACE_FRAME_END;
			return NULL;
		}
	}
	return take_line(scan, event);
}

static void note_event(struct line_state *lines, const struct apitrace_event *event)
{
	struct apitrace_facts *facts = &lines->facts;
	lines->run_has_data = event->kind != APITRACE_RENDERED;
	switch (event->kind) {
	case APITRACE_ROWS:
		facts->rows += event->count;
		facts->tail_rows += event->count;
		lines->run_has_calls = true;
		break;
	case APITRACE_FRAME_END:
		facts->frames++;
		facts->tail_rows = 0;
		break;
	case APITRACE_FRAME_METRICS:
		lines->frame_rows++;
		break;
	case APITRACE_RENDERED:
		lines->run_has_calls = false;
		break;
	default:
		break;
	}
}

struct error *apitrace_scan_next(struct apitrace_scan *scan, struct apitrace_event *event)
{
	*event = (struct apitrace_event){ APITRACE_END };
	if (!scan->started)
		TRY(chunk_reader_blame(scan->chunks, check_head(scan)));
	scan->started = true;

	while (!scan->ended) {
		if (!scan->chunk || scan->offset == scan->chunk->length) {
			scan->offset = scan->row = scan->mark = 0;
			TRY(chunk_reader_next(scan->chunks, &scan->chunk));
		}
		if (!scan->chunk) {
			scan->ended = true;
			return line_state_conclude(&scan->lines, scan->options.allow_empty);
		}
		TRY(step(scan, event));
		if (event->kind != APITRACE_END) {
			note_event(&scan->lines, event);
			break;
		}
	}
	return NULL;
}

struct error *apitrace_overview(const char *path, const char *name, struct apitrace_facts *facts)
{
	AUTO(input) *input = NULL;
	TRY(input_open_as(path, name, &input));
	AUTO(apitrace_scan) *scan =
		apitrace_scan_create(input, &(struct apitrace_scan_options){ .allow_empty = true });
	struct apitrace_event event;
	do
		TRY(apitrace_scan_next(scan, &event));
	while (event.kind != APITRACE_END);
	*facts = scan->lines.facts;
	scan->lines.facts = (struct apitrace_facts){ 0 };
	return NULL;
}
