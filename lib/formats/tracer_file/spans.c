/* The files of our own tracer: any number of processes, each perhaps a rotated set. */
#include "formats/span_readers.h"

#include "base/path.h"
#include "base/search.h"
#include "base/text.h"
#include "formats/tracer_file/reader.h"
#include "formats/tracer_file/rotated.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>

enum key_kind {
	KEY_THREAD,
	KEY_NAMED_TRACK,
	KEY_STREAM,
};

struct piece {
	uint32_t process;
	uint64_t sequence;
	int64_t start_ns; /* of its process */
	int64_t first_ns;
	struct tracer_totals totals;
	const char *path;
};

/* From here on, a span that was open cannot be told from a later one of its name. */
struct interruption {
	uint32_t process;
	bool of_threads; /* else of named tracks, on which any thread may record */
	int64_t time_ns;
};

struct tracer_spans {
	struct span_builder *builder;
	struct span_trace *trace;
	struct piece *pieces;
	size_t piece_count;
	struct interruption *interruptions;
	size_t interruption_count;
	const char *boot_id;

	/* Of the file that is being read. */
	struct tracer_reader *file;
	uint32_t process;
	int64_t paused_ns; /* 0 while recording */
};

static uint32_t stack_of(struct tracer_spans *reader, uint32_t track)
{
	return builder_stack(reader->builder, (struct builder_key){ KEY_THREAD, track });
}

static uint32_t find_track(struct tracer_spans *reader, int32_t tid, uint32_t named)
{
	struct builder_key key = { named ? KEY_NAMED_TRACK : KEY_THREAD,
				   named ? named : (uint32_t)tid };
	uint32_t index = builder_track(reader->builder, reader->process, key);
	struct span_track *track = &reader->trace->tracks[index];
	if (!named)
		track->tid = tid;
	else if (!track->name)
		track->name =
			arena_strdup(&reader->trace->arena,
				     text_or(tracer_reader_string(reader->file, named), "track"));
	return index;
}

static void add_more_ids(struct tracer_spans *reader, const struct tracer_record *record,
			 struct edge edge, enum edge_kind kind)
{
	edge.kind = kind;
	for (uint32_t i = 1; i < record->count; i++) {
		edge.id = record->values[i];
		builder_add_edge(reader->builder, edge);
	}
}

static void take_edge(struct tracer_spans *reader, const struct tracer_record *record,
		      struct span span)
{
	struct span_builder *builder = reader->builder;
	struct edge edge = { record->time_ns, record->values[0],
			     .stack = stack_of(reader, span.track), span.name,
			     .track = span.track };
	if (record->kind == BPT_BEGIN) {
		builder_add_edge(builder, edge);
		add_more_ids(reader, record, edge, EDGE_INPUT);
		return;
	}
	if (record->kind == BPT_END) {
		add_more_ids(reader, record, edge, EDGE_OUTPUT);
		edge.kind = EDGE_END;
	} else {
		struct builder_key key = { KEY_STREAM + reader->process, record->values[0] };
		edge.stream = SCOPE_FIRST_STREAM + builder_stack(builder, key);
		edge.id = record->values[1];
		edge.kind = record->kind == BPT_PACKET_IN ? EDGE_INPUT : EDGE_OUTPUT;
	}
	builder_add_edge(builder, edge);
}

static void take_span(struct tracer_spans *reader, const struct tracer_record *record,
		      struct span span)
{
	if (record->values[0] > (uint64_t)(SPAN_MAX_NS - span.start_ns)) {
		reader->trace->leftovers[LEFT_INVALID]++;
		return;
	}
	span.end_ns += (int64_t)record->values[0];
	uint32_t index = builder_add_span(reader->builder, span);
	struct port in = { record->values[1], span.start_ns, reader->process, index, TIE_IN };
	struct port out = { record->values[2], span.end_ns, reader->process, index,
			    .is_output = true };
	if (in.id)
		builder_add_port(reader->builder, in);
	if (out.id)
		builder_add_port(reader->builder, out);
}

static void take_counter(struct tracer_spans *reader, const struct tracer_record *record,
			 uint32_t name)
{
	struct counter_sample sample = { record->time_ns, (double)(int64_t)record->values[0] };
	if (record->kind == BPT_COUNTER_REAL)
		memcpy(&sample.value, record->values, sizeof(sample.value));
	if (!isfinite(sample.value)) {
		reader->trace->leftovers[LEFT_INVALID]++;
		return;
	}
	const char *series = text_or(tracer_reader_string(reader->file, record->track), "");
	sample.counter = builder_counter(reader->builder, reader->process, name,
					 builder_name(reader->builder, series), ANY_NAME);
	builder_add_sample(reader->builder, sample);
}

static void take_event(struct tracer_spans *reader, const struct tracer_record *record)
{
	uint32_t name = builder_name(reader->builder, record->type->name);
	if (record->kind == BPT_COUNTER || record->kind == BPT_COUNTER_REAL) {
		take_counter(reader, record, name);
		return;
	}
	struct span span = { record->time_ns, record->time_ns, .name = name,
			     .track = find_track(reader, record->tid, record->track) };
	if (record->kind == BPT_SPAN) {
		take_span(reader, record, span);
	} else if (record->kind == BPT_INSTANT || record->kind == BPT_RECORD) {
		span.kind = SPAN_INSTANT;
		builder_add_span(reader->builder, span);
	} else {
		take_edge(reader, record, span);
	}
}

static void forget_open_spans(struct tracer_spans *reader, uint32_t track, int64_t time_ns)
{
	struct edge edge = { time_ns, .stack = stack_of(reader, track), .kind = EDGE_GAP };
	builder_add_edge(reader->builder, edge);
}

static void interrupt(struct tracer_spans *reader, uint32_t process, struct gap gap, bool threads)
{
	builder_add_gap(reader->builder, gap);
	for (int of_threads = 0; of_threads <= threads; of_threads++)
		*ARRAY_PUSH(reader->interruptions, reader->interruption_count) =
			(struct interruption){ process, of_threads, gap.first_ns };
}

static void take_loss(struct tracer_spans *reader, const struct tracer_record *record)
{
	int64_t *lost = &reader->trace->leftovers[LEFT_LOST];
	*lost += (int64_t)MIN(record->lost, (uint64_t)(INT64_MAX - *lost));
	if (record->tid)
		forget_open_spans(reader, find_track(reader, record->tid, 0), record->time_ns);
	interrupt(reader, reader->process, (struct gap){ record->time_ns, record->until_ns },
		  false);
}

static void take_state(struct tracer_spans *reader, const struct tracer_record *record)
{
	bool pauses = !strcmp(record->text, "paused");
	if (!pauses && reader->paused_ns)
		interrupt(reader, reader->process,
			  (struct gap){ reader->paused_ns, record->time_ns }, true);
	if (!pauses || !reader->paused_ns)
		reader->paused_ns = pauses ? record->time_ns : 0;
}

static const char *const kind_names[BPT_RECORD + 1] = {
	"begin",	"end",	     "span",	   "instant", "counter",
	"counter_real", "packet_in", "packet_out", "record",
};

static void take_record(struct tracer_spans *reader, const struct tracer_record *record)
{
	struct span_trace *trace = reader->trace;
	if (record->what == TRACER_THREAD) {
		uint32_t track = find_track(reader, record->tid, 0);
		trace->tracks[track].name = arena_strdup(&trace->arena, record->text);
	} else if (record->what == TRACER_LOSS) {
		take_loss(reader, record);
	} else if (record->what == TRACER_NOTE) {
		if (!strcmp(record->key, TRACER_NOTE_STATE))
			take_state(reader, record);
	} else if (record->time_ns < 0 || record->time_ns > SPAN_MAX_NS) {
		trace->leftovers[LEFT_INVALID]++;
	} else {
		struct piece *piece = &reader->pieces[reader->piece_count - 1];
		piece->first_ns = MIN(piece->first_ns, record->time_ns);
		take_event(reader, record);
	}
	if (record->what == TRACER_EVENT)
		span_trace_count(trace, record->kind, kind_names[record->kind]);
}

static struct error *take_header(struct tracer_spans *reader, const char *path)
{
	struct span_trace *trace = reader->trace;
	const struct tracer_process *header = tracer_reader_process(reader->file);
	if (!reader->pieces)
		reader->boot_id = arena_strdup(&trace->arena, header->boot_id);
	else if (strcmp(reader->boot_id, header->boot_id))
		return error_new("%s and %s come from different boards or boots, and share no "
				 "clock: open them one at a time",
				 reader->pieces->path, path);
	reader->process = builder_process(reader->builder,
					  (struct builder_key){ header->pid, header->start_ns });
	trace->processes[reader->process] =
		(struct span_process){ arena_strdup(&trace->arena, header->name), header->pid };
	reader->paused_ns = 0;
	*ARRAY_PUSH(reader->pieces, reader->piece_count) =
		(struct piece){ reader->process, header->sequence, header->start_ns, INT64_MAX,
				.path = arena_strdup(&trace->arena, path) };
	return NULL;
}

static struct error *read_file(struct tracer_spans *reader, struct input *input)
{
	AUTO(tracer_reader) *file = NULL;
	TRY(tracer_reader_open(input, &file));
	reader->file = file;
	TRY(take_header(reader, input_name(input)));
	for (const struct tracer_record *record; !reader->builder->err;) {
		TRY(tracer_reader_next(file, &record));
		if (!record)
			break;
		take_record(reader, record);
	}
	reader->pieces[reader->piece_count - 1].totals = *tracer_reader_totals(file);
	return NULL;
}

static int by_sequence(const void *a, const void *b)
{
	const struct piece *left = a, *right = b;
	if (left->process != right->process)
		return left->process < right->process ? -1 : 1;
	return (left->sequence > right->sequence) - (left->sequence < right->sequence);
}

/* @before and @after are its neighbours in its set, or NULL. */
static struct error *check_piece(struct tracer_spans *reader, const struct piece *before,
				 const struct piece *piece, const struct piece *after)
{
	struct strlist *warnings = &reader->trace->warnings;
	if (before && before->sequence == piece->sequence)
		return error_new("%s and %s hold the same events; remove one", before->path,
				 piece->path);
	uint64_t missing = piece->sequence - (before ? before->sequence + 1 : 0);
	if (missing)
		strlist_addf(warnings,
			     "%s: what was in %" PRIu64
			     " earlier file%s of its rotated set is absent",
			     piece->path, missing, missing == 1 ? "" : "s");
	if (before && (missing || before->totals.ending == TRACER_CUT))
		interrupt(reader, piece->process,
			  (struct gap){ before->totals.written_ns, piece->first_ns }, true);
	if (!after && piece->totals.ending == TRACER_ROTATED)
		strlist_addf(warnings,
			     "%s goes on in another file; open their directory to read all",
			     piece->path);
	reader->trace->cut_off |=
		after ? piece->totals.ending == TRACER_CUT : piece->totals.ending != TRACER_CLOSED;
	return NULL;
}

/* A new run replaces the file that the user named, but not those of other processes. */
static void check_age(struct tracer_spans *reader, const struct piece *last)
{
	const struct piece *named = reader->pieces, *end = named + reader->piece_count;
	while (named < end && !fnmatch("*.p[0-9]*", path_base(named->path), 0))
		named++;
	if (named < end && named->process != last->process &&
	    last->totals.written_ns < named->start_ns)
		strlist_addf(
			&reader->trace->warnings,
			"%s ended before %s began; if it is left from an earlier run, remove it",
			last->path, named->path);
}

static struct error *check_sets(struct tracer_spans *reader)
{
	struct piece *pieces = reader->pieces;
	size_t count = reader->piece_count;
	if (count)
		qsort(pieces, count, sizeof(*pieces), by_sequence);
	for (size_t i = 0; i < count; i++) {
		bool has_before = i && pieces[i - 1].process == pieces[i].process;
		bool has_after = i + 1 < count && pieces[i + 1].process == pieces[i].process;
		TRY(check_piece(reader, has_before ? &pieces[i - 1] : NULL, &pieces[i],
				has_after ? &pieces[i + 1] : NULL));
		if (!has_after)
			check_age(reader, &pieces[i]);
	}
	return NULL;
}

static int by_place_and_time(const void *a, const void *b)
{
	const struct interruption *left = a, *right = b;
	if (left->process != right->process)
		return left->process < right->process ? -1 : 1;
	if (left->of_threads != right->of_threads)
		return left->of_threads - right->of_threads;
	return (left->time_ns > right->time_ns) - (left->time_ns < right->time_ns);
}

/* Only the first after each beginning matters; all on all tracks would be too many. */
static void apply_interruptions(struct tracer_spans *reader)
{
	struct span_builder *builder = reader->builder;
	struct interruption *all = reader->interruptions;
	size_t count = reader->interruption_count;
	if (!count)
		return;
	qsort(all, count, sizeof(*all), by_place_and_time);
	AUTO_FREE size_t *applied = xcalloc(reader->trace->track_count, sizeof(*applied));
	for (size_t i = 0, edges = builder->edge_count; i < edges; i++) {
		struct edge edge = ((const struct edge *)builder->edges.data)[i];
		if (edge.kind != EDGE_BEGIN)
			continue;
		const struct span_track *track = &reader->trace->tracks[edge.track];
		struct interruption start = { track->process, track->tid != 0, edge.time_ns };
		size_t next = SEARCH_FIRST(at, 0, count, by_place_and_time(&all[at], &start) < 0);
		if (next == count || all[next].process != start.process ||
		    all[next].of_threads != start.of_threads || applied[edge.track] == next + 1)
			continue;
		forget_open_spans(reader, edge.track, all[next].time_ns);
		applied[edge.track] = next + 1;
	}
}

/* Ids are often addresses, and so hold within a process. */
static void set_scopes(struct span_builder *builder)
{
	builder->scopes = xcalloc(builder->trace->track_count + 1, sizeof(uint32_t));
	for (size_t i = 0; i < builder->trace->track_count; i++)
		builder->scopes[i] = builder->trace->tracks[i].process;
}

static struct error *read_all(struct tracer_spans *reader, struct capture_files *files)
{
	while (files->input) {
		TRY(read_file(reader, files->input));
		TRY(capture_files_next(files));
	}
	TRY(check_sets(reader));
	apply_interruptions(reader);
	set_scopes(reader->builder);
	return NULL;
}

static struct error *read_tracer(struct capture_files *files, struct span_builder *builder,
				 struct parts *parts)
{
	(void)parts;
	struct tracer_spans reader = { builder, builder->trace };
	builder->trace->source = SOURCE_TRACER;
	struct error *err = read_all(&reader, files);
	free(reader.pieces);
	free(reader.interruptions);
	return err;
}

static bool sniff(const char *head, size_t length)
{
	return tracer_file_sniff(head, length, NULL) &&
	       !tracer_file_sniff(head, length, TRACER_PRODUCER_GSTREAMER);
}

static struct error *read_spans(struct capture_files *files, struct parts *parts)
{
	return spans_read(files, parts, read_tracer);
}

const struct format tracer_format = { PART_SPANS, sniff, read_spans, tracer_recording };
