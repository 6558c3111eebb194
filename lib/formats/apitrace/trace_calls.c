/*
 * A trace is a version, perhaps properties, and then events: the entry into a call, and the return
 * from it. Nothing gives their length, so each value must be walked. The signature of a function,
 * enum, bit mask, struct or stack frame is spelt out behind the first use of its id.
 */
#include "formats/apitrace/trace_calls.h"

#include "base/interrupt.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

#define NEWEST_VERSION 15 /* apitrace 13 writes 6 */
#define MAX_ID (1 << 20)
#define MAX_DEPTH 64
#define NAME_BYTES 64

enum trace_event {
	EVENT_ENTER,
	EVENT_LEAVE
};
enum call_detail {
	CALL_END,
	CALL_ARGUMENT,
	CALL_RETURN,
	CALL_THREAD,
	CALL_BACKTRACE,
	CALL_FLAGS
};
enum value_type {
	TYPE_NULL,
	TYPE_FALSE,
	TYPE_TRUE,
	TYPE_SINT,
	TYPE_UINT,
	TYPE_FLOAT,
	TYPE_DOUBLE,
	TYPE_STRING,
	TYPE_BLOB,
	TYPE_ENUM,
	TYPE_BITMASK,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_OPAQUE,
	TYPE_REPR,
	TYPE_WSTRING,
};
enum signature_kind {
	OF_FUNCTION,
	OF_ENUM,
	OF_BITMASK,
	OF_STRUCT,
	OF_STACK_FRAME,
	SIGNATURE_KINDS
};

struct signature {
	bool is_known, ends_frame;
	uint32_t members;
};

struct trace_walk {
	struct trace_stream *stream;
	uint64_t version;
	bool is_lost; /* it met what no trace has */
	struct {
		struct signature *items;
		size_t count;
	} signatures[SIGNATURE_KINDS];
	char name[NAME_BYTES]; /* the start of the text that was read last */
};

static void trace_walk_deinit(struct trace_walk *walk)
{
	for (size_t kind = 0; kind < SIGNATURE_KINDS; kind++)
		free(walk->signatures[kind].items);
}

static bool has_more(struct trace_stream *stream)
{
	if (stream->at == stream->end && !stream->ended)
		stream->ended = !stream->refill || !stream->refill(stream);
	return !stream->ended;
}

/* Past the end, all is zeros. */
static unsigned take_byte(struct trace_stream *stream)
{
	return stream->at < stream->end || has_more(stream) ? *stream->at++ : 0;
}

static void skip_bytes(struct trace_stream *stream, uint64_t length)
{
	while (length && has_more(stream)) {
		size_t here = MIN(length, (size_t)(stream->end - stream->at));
		stream->at += here;
		length -= here;
	}
}

static bool goes_on(const struct trace_walk *walk)
{
	return !walk->stream->ended && !walk->is_lost;
}

/* Seven bits a byte, the lowest first. */
static uint64_t take_number(struct trace_walk *walk)
{
	uint64_t number = 0;
	for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
		byte = take_byte(walk->stream);
		number |= (uint64_t)(byte & 0x7f) << shift;
	}
	return number;
}

static void skip_text(struct trace_walk *walk)
{
	skip_bytes(walk->stream, take_number(walk));
}

static const char *take_name(struct trace_walk *walk)
{
	uint64_t length = take_number(walk), kept = MIN(length, NAME_BYTES - 1);
	for (size_t i = 0; i < kept; i++)
		walk->name[i] = (char)take_byte(walk->stream);
	walk->name[kept] = '\0';
	skip_bytes(walk->stream, length - kept);
	return walk->name;
}

#define TIMES(walk, count) for (uint64_t left = (count); left && goes_on(walk); left--)

/* Valid until the next of its kind is looked up. Sets *@is_new if its spelling follows. */
static struct signature *take_signature(struct trace_walk *walk, enum signature_kind kind,
					bool *is_new)
{
	uint64_t id = take_number(walk);
	walk->is_lost |= id > MAX_ID;
	id = walk->is_lost ? 0 : id;
	while (walk->signatures[kind].count <= id)
		(void)ARRAY_PUSH(walk->signatures[kind].items, walk->signatures[kind].count);
	struct signature *signature = &walk->signatures[kind].items[id];
	*is_new = !signature->is_known;
	signature->is_known = true;
	return signature;
}

static uint32_t take_struct(struct trace_walk *walk)
{
	bool is_new;
	struct signature *signature = take_signature(walk, OF_STRUCT, &is_new);
	if (is_new) {
		skip_text(walk);
		signature->members = take_number(walk);
		TIMES(walk, signature->members) skip_text(walk);
	}
	return signature->members;
}

static void skip_value(struct trace_walk *walk, unsigned depth)
{
	bool is_new;
	walk->is_lost |= depth > MAX_DEPTH;
	switch (goes_on(walk) ? take_byte(walk->stream) : TYPE_NULL) {
	case TYPE_NULL:
	case TYPE_FALSE:
	case TYPE_TRUE:
		break;
	case TYPE_BITMASK:
		take_signature(walk, OF_BITMASK, &is_new);
		TIMES(walk, is_new ? take_number(walk) : 0)
		{
			skip_text(walk);
			take_number(walk);
		}
		/* fall through */
	case TYPE_SINT:
	case TYPE_UINT:
	case TYPE_OPAQUE:
		take_number(walk);
		break;
	case TYPE_FLOAT:
		skip_bytes(walk->stream, 4);
		break;
	case TYPE_DOUBLE:
		skip_bytes(walk->stream, 8);
		break;
	case TYPE_STRING:
	case TYPE_BLOB:
		skip_text(walk);
		break;
	case TYPE_ENUM: /* before version 3, each value of an enum had an id of its own */
		take_signature(walk, OF_ENUM, &is_new);
		TIMES(walk, is_new && walk->version >= 3 ? take_number(walk) : is_new)
		{
			skip_text(walk);
			skip_value(walk, depth + 1);
		}
		if (walk->version >= 3)
			skip_value(walk, depth + 1);
		break;
	case TYPE_ARRAY:
		TIMES(walk, take_number(walk)) skip_value(walk, depth + 1);
		break;
	case TYPE_STRUCT:
		TIMES(walk, take_struct(walk)) skip_value(walk, depth + 1);
		break;
	case TYPE_REPR:
		TIMES(walk, 2) skip_value(walk, depth + 1);
		break;
	case TYPE_WSTRING:
		TIMES(walk, take_number(walk)) take_number(walk);
		break;
	default:
		walk->is_lost = true;
	}
}

/* Its details are a module, a function and a file, which are texts, then a line and an offset. */
static void skip_stack_frame(struct trace_walk *walk)
{
	bool is_new;
	take_signature(walk, OF_STACK_FRAME, &is_new);
	for (unsigned detail; is_new && (detail = take_byte(walk->stream));) {
		if (detail <= 3)
			skip_text(walk);
		else
			take_number(walk);
	}
}

static void skip_details(struct trace_walk *walk)
{
	for (unsigned detail; goes_on(walk) && (detail = take_byte(walk->stream));) {
		uint64_t number = detail == CALL_RETURN ? 0 : take_number(walk);
		if (detail == CALL_ARGUMENT || detail == CALL_RETURN)
			skip_value(walk, 0);
		TIMES(walk, detail == CALL_BACKTRACE ? number : 0) skip_stack_frame(walk);
		walk->is_lost |= detail > CALL_FLAGS;
	}
}

static bool ends_frame(const char *function)
{
	return strstr(function, "SwapBuffers") || !strcmp(function, "CGLFlushDrawable") ||
	       !strcmp(function, "glFrameTerminatorGREMEDY") ||
	       !strcmp(function, "wglSwapLayerBuffers");
}

/* Up to the call's details. Returns whether it ends a frame. */
static bool take_entry(struct trace_walk *walk)
{
	if (walk->version >= 4)
		take_number(walk); /* its thread */
	bool is_new;
	struct signature *function = take_signature(walk, OF_FUNCTION, &is_new);
	if (is_new) {
		function->ends_frame = ends_frame(take_name(walk));
		TIMES(walk, take_number(walk)) skip_text(walk);
	}
	return function->ends_frame;
}

static void take_header(struct trace_walk *walk)
{
	walk->version = take_number(walk);
	walk->is_lost = walk->version > NEWEST_VERSION;
	if (walk->version < 6)
		return;
	take_number(walk); /* the version of its meaning */
	while (goes_on(walk) && *take_name(walk))
		skip_text(walk);
}

char *trace_first_function(const void *bytes, size_t length)
{
	struct trace_stream stream = { bytes, (const unsigned char *)bytes + length };
	CLEANUP(trace_walk_deinit) struct trace_walk walk = { &stream };
	take_header(&walk);
	if (!goes_on(&walk) || take_byte(&stream) != EVENT_ENTER)
		return NULL;
	take_entry(&walk);
	bool is_name = isalpha((unsigned char)*walk.name) || *walk.name == '_';
	return is_name && !walk.is_lost ? xstrdup(walk.name) : NULL;
}

struct error *trace_list_frame_ends(struct trace_stream *stream, uint64_t **calls, size_t *count)
{
	CLEANUP(trace_walk_deinit) struct trace_walk walk = { stream };
	take_header(&walk);
	uint64_t number = 0;
	for (unsigned event; event = take_byte(stream), goes_on(&walk);) {
		bool is_end = event == EVENT_ENTER && take_entry(&walk);
		if (event != EVENT_ENTER)
			take_number(&walk); /* the call that returns */
		walk.is_lost |= event > EVENT_LEAVE;
		skip_details(&walk);
		if (is_end && goes_on(&walk))
			*ARRAY_PUSH(*calls, *count) = number;
		number += event == EVENT_ENTER;
	}
	TRY(interrupt_check());
	return walk.is_lost ? error_new("the trace cannot be read as one of apitrace's beyond call "
					"%" PRIu64,
					number)
			    : NULL;
}
