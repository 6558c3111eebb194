#include "formats/chrome/stream.h"

#include <inttypes.h>

#define FIRST_BYTES (256 << 10)
#define SHOWN_BYTES 20
#define LONGEST_ESCAPE 12 /* a pair of surrogates */

static const char key_names[CHROME_KEYS][8] = {
	[KEY_PH] = "ph",	   [KEY_TS] = "ts",	      [KEY_PID] = "pid",
	[KEY_TID] = "tid",	   [KEY_NAME] = "name",	      [KEY_CAT] = "cat",
	[KEY_DUR] = "dur",	   [KEY_ARGS] = "args",	      [KEY_ID] = "id",
	[KEY_ID2] = "id2",	   [KEY_SCOPE] = "scope",     [KEY_BP] = "bp",
	[KEY_BIND_ID] = "bind_id", [KEY_FLOW_IN] = "flow_in", [KEY_FLOW_OUT] = "flow_out",
};

struct json_stream {
	struct input *input;
	struct scan scan;
	char *buffer;
	size_t length, capacity;
	uint64_t offset; /* of the buffer, in the file */
	bool ended;	 /* the buffer holds the last byte */
	struct chrome_rest *rest;
	bool has_events;
	struct error *(*take)(void *context, const struct chrome_record *record);
	struct error *(*take_kernel_text)(void *context, struct input *text);
	void *context;
	struct strbuf text; /* of a string that is being read, without its escapes */
};

static bool at_buffer_end(const struct json_stream *stream)
{
	return stream->scan.at == stream->buffer + stream->length;
}

/* Traces are often one line, so the place is a byte. */
static struct error *describe_fault(const struct json_stream *stream, const char *expected)
{
	const char *at = stream->scan.at;
	struct error *err = *at ? error_new("expected %s, found \"%.*s\"", expected,
					    (int)MIN(strcspn(at, "\r\n"), SHOWN_BYTES), at)
				: error_new("expected %s, found a NUL byte", expected);
	return error_prefix(err, "byte %" PRIu64,
			    stream->offset + (uint64_t)(at - stream->buffer) + 1);
}

static struct error *blame_text(const struct json_stream *stream, const char *expected)
{
	return error_prefix(describe_fault(stream, expected), "%s", input_name(stream->input));
}

/* Keeps what lies from the cursor on, and reads more. */
static struct error *refill(struct json_stream *stream)
{
	size_t used = stream->scan.at - stream->buffer, kept = stream->length - used, got;
	if (kept >= CHROME_MAX_EVENT_BYTES)
		return blame_text(stream, "an event of at most 16 MiB");
	memmove(stream->buffer, stream->scan.at, kept);
	if (kept == stream->capacity) {
		stream->capacity *= 2;
		stream->buffer = xreallocarray(stream->buffer, stream->capacity + SCAN_PADDING, 1);
	}
	TRY(input_read(stream->input, stream->buffer + kept, stream->capacity - kept, &got));
	stream->offset += used;
	stream->length = kept + got;
	stream->ended = stream->length < stream->capacity;
	stream->scan.at = stream->buffer;
	memset(stream->buffer + stream->length, 0, SCAN_PADDING);
	return NULL;
}

/* Moves past white space and commas. Only at the end of the file is the buffer's end next. */
static inline struct error *skip_to_item(struct json_stream *stream)
{
	for (;;) {
		scan_space(&stream->scan);
		if (*stream->scan.at == ',')
			stream->scan.at++;
		else if (at_buffer_end(stream) && !stream->ended)
			TRY(refill(stream));
		else
			return NULL;
	}
}

/* After a scan from @start has failed: prepares another, or finds the file cut off or bad. */
static struct error *recover(struct json_stream *stream, const char *start)
{
	if (!at_buffer_end(stream))
		return blame_text(stream, stream->scan.expected);
	if (stream->ended) {
		stream->rest->cut_off = true;
		return NULL;
	}
	stream->scan.at = start;
	return refill(stream);
}

static inline bool scan_event(struct scan *scan, struct chrome_record *record)
{
	return scan_object(scan, (struct scan_keys){ key_names, CHROME_KEYS }, record->tokens,
			   &record->found);
}

/* Whether a well-formed event with a phase begins at the cursor, which stays there. */
static struct error *look_for_event(struct json_stream *stream, bool *found)
{
	for (;;) {
		struct scan scan = { stream->scan.at };
		struct chrome_record record;
		bool whole = scan_event(&scan, &record);
		*found = whole && record_get(&record, KEY_PH)->type;
		if (whole || stream->ended || scan.at != stream->buffer + stream->length)
			return NULL;
		TRY(refill(stream));
	}
}

/*
 * Moves from the @start of what is no event to the next that is one, or to the end of the array.
 * Its quotes cannot be trusted, so brackets count wherever they stand, and so does each "ph".
 */
static struct error *skip_malformed(struct json_stream *stream, const char *start,
				    const char *expected)
{
	struct chrome_rest *rest = stream->rest;
	if (!rest->first_fault)
		rest->first_fault = describe_fault(stream, expected);
	int64_t phases = 0;
	size_t depth = *start == '[';
	char recent[4] = { 0 }, last_mark = 0;
	for (stream->scan.at = start + 1;; stream->scan.at++) {
		if (at_buffer_end(stream) && !stream->ended)
			TRY(refill(stream));
		char byte = *stream->scan.at;
		bool resumes = byte == ']' && !depth && last_mark == '}';
		if (byte == '{')
			TRY(look_for_event(stream, &resumes));
		if (resumes || at_buffer_end(stream))
			break;
		depth += byte == '[';
		depth -= depth && byte == ']';
		if (!strchr(" \t\r\n,", byte))
			last_mark = byte;
		memmove(recent, recent + 1, sizeof(recent) - 1);
		recent[sizeof(recent) - 1] = byte == '\'' ? '"' : byte;
		phases += !memcmp(recent, "\"ph\"", sizeof(recent));
	}
	rest->malformed_events += MAX(phases, 1);
	return NULL;
}

static struct error *read_events(struct json_stream *stream)
{
	stream->has_events = true;
	stream->scan.at++;
	for (struct chrome_record record;;) {
		TRY(skip_to_item(stream));
		const char *start = stream->scan.at;
		if (at_buffer_end(stream))
			return NULL;
		if (*start == ']') {
			stream->scan.at++;
			return NULL;
		}
		if (*start != '{')
			TRY(skip_malformed(stream, start, "an event in braces"));
		else if (scan_event(&stream->scan, &record))
			TRY(stream->take(stream->context, &record));
		else if (at_buffer_end(stream) || stream->scan.past_limit)
			TRY(recover(stream, start));
		else
			TRY(skip_malformed(stream, start, stream->scan.expected));
	}
}

/* Passes over a member's value, which may be of any size: only its quotes and brackets count.
 * Adds the objects that lie directly within it to *@objects. */
static struct error *skip_member(struct json_stream *stream, int64_t *objects)
{
	bool in_string = false, escaped = false;
	for (size_t depth = 0;; stream->scan.at++) {
		if (at_buffer_end(stream) && !stream->ended)
			TRY(refill(stream));
		char byte = *stream->scan.at;
		if (at_buffer_end(stream) || (!in_string && !depth && (byte == ',' || byte == '}')))
			return NULL;
		if (in_string) {
			in_string = escaped || byte != '"';
			escaped = !escaped && byte == '\\';
		} else {
			in_string = byte == '"';
			*objects += depth == 1 && byte == '{';
			depth += byte == '{' || byte == '[';
			depth -= depth && (byte == '}' || byte == ']');
		}
	}
}

/* Of the string that the cursor is in, unescapes what the buffer holds; nothing at its end. */
static struct error *unescape_more(struct json_stream *stream)
{
	if (!stream->ended &&
	    stream->buffer + stream->length - stream->scan.at < 2 * LONGEST_ESCAPE)
		TRY(refill(stream));
	const char *start = stream->scan.at, *end = stream->buffer + stream->length, *at = start;
	const char *safe = stream->ended ? end : end - LONGEST_ESCAPE;
	while (at < safe && *at != '"' && (*at != '\\' || at + 1 < end)) {
		if (*at == '\\')
			at += token_add_escape(&stream->text, at);
		else
			strbuf_addc(&stream->text, *at++);
	}
	stream->scan.at = at;
	return NULL;
}

static struct error *fill_from_string(void *context, char *buffer, size_t size, size_t *length)
{
	struct json_stream *stream = context;
	if (!stream->text.length)
		TRY(unescape_more(stream));
	*length = MIN(size, stream->text.length);
	memcpy(buffer, strbuf_text(&stream->text), *length);
	strbuf_drop_front(&stream->text, *length);
	return NULL;
}

/* On Windows the member is an object, which is passed over. */
static struct error *read_kernel_text(struct json_stream *stream)
{
	TRY(skip_to_item(stream));
	stream->scan.at += *stream->scan.at == ':';
	TRY(skip_to_item(stream));
	stream->rest->has_windows_events |= *stream->scan.at == '{' || *stream->scan.at == '[';
	if (*stream->scan.at != '"')
		return NULL;
	stream->scan.at++;
	AUTO(input) *text = NULL;
	TRY(input_open_source(input_name(stream->input), fill_from_string, stream, &text));
	TRY(stream->take_kernel_text(stream->context, text));
	do {
		strbuf_truncate(&stream->text, 0);
		TRY(unescape_more(stream));
	} while (stream->text.length);
	stream->scan.at += !at_buffer_end(stream);
	return NULL;
}

static struct error *read_member(struct json_stream *stream)
{
	const char *start = stream->scan.at;
	struct token key;
	if (*start != '"')
		return blame_text(stream, "a key in quotes");
	if (!scan_value(&stream->scan, &key))
		return recover(stream, start);
	bool has_events = token_is(&key, "traceEvents");
	int64_t *objects = token_is(&key, "samples") ? &stream->rest->samples : &(int64_t){ 0 };
	if (token_is(&key, "systemTraceEvents"))
		TRY(read_kernel_text(stream));
	if (!has_events)
		return skip_member(stream, objects);
	for (const char *wanted = ":["; *wanted; stream->scan.at += *wanted++ == ':') {
		TRY(skip_to_item(stream));
		if (at_buffer_end(stream))
			return NULL;
		if (*stream->scan.at != *wanted)
			return blame_text(stream, "an array of events");
	}
	return read_events(stream);
}

static struct error *read_object(struct json_stream *stream)
{
	stream->scan.at++;
	for (;;) {
		TRY(skip_to_item(stream));
		if (at_buffer_end(stream) || *stream->scan.at == '}')
			break;
		TRY(read_member(stream));
	}
	if (at_buffer_end(stream))
		stream->rest->cut_off = true;
	else
		stream->scan.at++;
	return stream->has_events ? NULL
				  : error_new("%s: expected a Chrome trace, found JSON without "
					      "\"traceEvents\"",
					      input_name(stream->input));
}

static struct error *read_all(struct json_stream *stream)
{
	TRY(skip_to_item(stream));
	if (*stream->scan.at != '[' && *stream->scan.at != '{')
		return blame_text(stream, "\"[\" or \"{\"");
	TRY(*stream->scan.at == '[' ? read_events(stream) : read_object(stream));
	TRY(skip_to_item(stream));
	return at_buffer_end(stream) ? NULL : blame_text(stream, "the end of the file");
}

struct error *chrome_stream(struct input *input,
			    struct error *(*take)(void *context, const struct chrome_record *),
			    struct error *(*take_kernel_text)(void *context, struct input *text),
			    void *context, struct chrome_rest *rest)
{
	struct json_stream stream = { input,
				      .capacity = FIRST_BYTES,
				      .rest = rest,
				      .take = take,
				      .take_kernel_text = take_kernel_text,
				      .context = context };
	stream.scan.at = stream.buffer = xcalloc(FIRST_BYTES + SCAN_PADDING, 1);
	struct error *err = read_all(&stream);
	free(stream.buffer);
	strbuf_deinit(&stream.text);
	return err;
}
