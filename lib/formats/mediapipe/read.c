/* A file is one message that grows at its end. Its fields are unpacked one by one, so that a file
 * that is cut off gives all but the last. */
#include "formats/mediapipe/file.h"

#include "base/text.h"
#include "formats/mediapipe/text_form.h"
#include "formats/span_readers.h"

#include <ctype.h>
#include <inttypes.h>

#define MAX_FIELD_BYTES (256 << 20)
#define READ_BYTES (256 << 10)
#define MAX_VARINT_BYTES 10
#define TAG(field, wire_type) ((field) << 3 | (wire_type))

enum {
	WIRE_VARINT = PROTOBUF_C_WIRE_TYPE_VARINT,
	WIRE_BYTES = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
	TAG_TRACE = TAG(1, WIRE_BYTES),
	TAG_PROFILE = TAG(2, WIRE_BYTES),
	TAG_CONFIG = TAG(3, WIRE_BYTES),
	TAG_BASE_TIME = TAG(1, WIRE_VARINT),
	TAG_NAME = TAG(1, WIRE_BYTES),
};

struct wire_cursor {
	const uint8_t *at, *end;
};

static bool read_varint(struct wire_cursor *cursor, uint64_t *value)
{
	*value = 0;
	for (int i = 0; i < MAX_VARINT_BYTES && cursor->at < cursor->end; i++) {
		*value |= (uint64_t)(*cursor->at & 0x7f) << 7 * i;
		if (!(*cursor->at++ & 0x80))
			return true;
	}
	return false;
}

/* Leaves the cursor at the field's *@length bytes. */
static bool read_field_head(struct wire_cursor *cursor, uint64_t *tag, uint64_t *length)
{
	if (!read_varint(cursor, tag) || *tag < TAG(1, 0))
		return false;
	*length = 0;
	switch (*tag & 7) {
	case WIRE_BYTES:
		return read_varint(cursor, length);
	case WIRE_VARINT:
		return read_varint(cursor, &(uint64_t){ 0 });
	case PROTOBUF_C_WIRE_TYPE_64BIT:
		*length = sizeof(uint64_t);
		return true;
	case PROTOBUF_C_WIRE_TYPE_32BIT:
		*length = sizeof(uint32_t);
		return true;
	default:
		return false;
	}
}

static void *allocate(void *arena, size_t size)
{
	return arena_alloc(arena, size);
}

static void keep(void *arena, void *pointer)
{
	(void)arena;
	(void)pointer;
}

static bool unpack(struct mediapipe_file *file, uint64_t tag, const uint8_t *bytes, size_t length)
{
	ProtobufCAllocator allocator = { allocate, keep, &file->arena };
	if (tag == TAG_TRACE)
		return (*ARRAY_PUSH(file->traces, file->trace_count) =
				mp__trace__unpack(&allocator, length, bytes));
	if (tag == TAG_PROFILE)
		return (*ARRAY_PUSH(file->profiles, file->profile_count) =
				mp__profile__unpack(&allocator, length, bytes));
	return true;
}

/* Unpacks the whole fields in @buffer, which begins at *@offset in the file, and drops them. */
static struct error *unpack_fields(struct mediapipe_file *file, struct strbuf *buffer,
				   uint64_t *offset)
{
	const uint8_t *first = (const uint8_t *)strbuf_text(buffer), *start = first;
	for (struct wire_cursor cursor = { first, first + buffer->length };; start = cursor.at) {
		uint64_t tag, length, place = *offset + (uint64_t)(start - first) + 1;
		bool has_head = read_field_head(&cursor, &tag, &length);
		if (has_head && length > MAX_FIELD_BYTES)
			return error_new("byte %" PRIu64 ": a message of more than 256 MiB", place);
		if (has_head ? length > (size_t)(cursor.end - cursor.at) : cursor.at == cursor.end)
			break;
		if (!has_head || !unpack(file, tag, cursor.at, length))
			return error_new("byte %" PRIu64 ": the message here is damaged", place);
		cursor.at += length;
	}
	*offset += start - first;
	strbuf_drop_front(buffer, start - first);
	return NULL;
}

static void file_deinit(struct mediapipe_file *file)
{
	free(file->traces);
	free(file->profiles);
	arena_deinit(&file->arena);
}

static struct error *read_more(struct input *input, struct strbuf *buffer, bool *ended)
{
	size_t kept = buffer->length, got;
	TRY(input_read(input, strbuf_extend(buffer, READ_BYTES), READ_BYTES, &got));
	strbuf_truncate(buffer, kept + got);
	*ended = got < READ_BYTES;
	return NULL;
}

static struct error *read_text_form(struct input *input, struct strbuf *binary,
				    struct span_trace *trace)
{
	STRBUF(text);
	for (bool ended = false; !ended;) {
		TRY(read_more(input, &text, &ended));
		if (text.length > MAX_FIELD_BYTES)
			return error_new(
				"%s: a profile as text is longer than the limit of %d MiB; "
				"give its binary form",
				input_name(input), MAX_FIELD_BYTES >> 20);
	}
	return text_form_convert(input_name(input), &text, binary, &trace->warnings,
				 &trace->cut_off);
}

static bool is_text_form(const struct input *input)
{
	size_t length;
	const char *head = input_head(input, &length);
	return text_form_sniff(head, length);
}

static struct error *read_file(struct input *input, struct profile_keys *keys,
			       struct span_builder *builder)
{
	CLEANUP(file_deinit) struct mediapipe_file file = { 0 };
	STRBUF(buffer);
	uint64_t offset = 0;
	bool ended = is_text_form(input);
	do {
		TRY(ended ? read_text_form(input, &buffer, builder->trace)
			  : read_more(input, &buffer, &ended));
		TRY(error_prefix(unpack_fields(&file, &buffer, &offset), "%s", input_name(input)));
	} while (!ended);
	builder->trace->cut_off |= buffer.length != 0;
	mediapipe_add_records(&file, builder);
	return error_prefix(mediapipe_add_profiles(&file, keys, builder), "%s", input_name(input));
}

static struct error *read_mediapipe(struct capture_files *files, struct span_builder *builder,
				    struct parts *parts)
{
	(void)parts;
	struct calculators *calculators = xcalloc(1, sizeof(*calculators));
	calculators->first_start_ns = SPAN_MAX_NS;
	calculators->last_finish_ns = -SPAN_MAX_NS;
	builder->trace->calculators = calculators;
	builder->trace->source = SOURCE_MEDIAPIPE;
	struct profile_keys keys = { 0 };
	struct error *err = NULL;
	while (files->input && !err) {
		err = read_file(files->input, &keys, builder);
		if (!err)
			err = capture_files_next(files);
	}
	names_deinit(&keys.histograms);
	names_deinit(&keys.setups);
	return err;
}

/* There is no signature: the first field must be one of the three, and begin as that would. */
static bool sniff(const char *head, size_t length)
{
	if (text_form_sniff(head, length))
		return true;
	struct wire_cursor cursor = { (const uint8_t *)head, (const uint8_t *)head + length };
	uint64_t tag, inner_tag, size;
	if (!read_field_head(&cursor, &tag, &size) ||
	    (tag != TAG_TRACE && tag != TAG_PROFILE && tag != TAG_CONFIG))
		return false;
	bool is_whole = size <= (size_t)(cursor.end - cursor.at);
	if (is_whole)
		cursor.end = cursor.at + size;
	if (cursor.at == cursor.end || *cursor.at != (tag == TAG_TRACE ? TAG_BASE_TIME : TAG_NAME))
		return false;
	while (read_field_head(&cursor, &inner_tag, &size)) {
		if (size > (size_t)(cursor.end - cursor.at))
			return !is_whole;
		if ((cursor.at += size) == cursor.end)
			return true;
	}
	return !is_whole && cursor.at == cursor.end;
}

/* A rotated set has one name with different numbers, and one base time. */
static char *recording(struct input *input)
{
	if (is_text_form(input))
		return NULL;
	size_t length;
	const uint8_t *head = (const uint8_t *)input_head(input, &length);
	struct wire_cursor cursor = { head, head + length };
	uint64_t tag, size, base_time = 0;
	if (read_field_head(&cursor, &tag, &size) && tag == TAG_TRACE && read_varint(&cursor, &tag))
		read_varint(&cursor, &base_time);
	STRBUF(key);
	for (const char *at = input_name(input); *at; at++) {
		if (!isdigit((unsigned char)*at))
			strbuf_addc(&key, *at);
	}
	strbuf_addf(&key, " %" PRIu64, base_time);
	return strbuf_take(&key);
}

static struct error *read_spans(struct capture_files *files, struct parts *parts)
{
	return spans_read(files, parts, read_mediapipe);
}

const struct format mediapipe_format = { PART_SPANS, sniff, read_spans, recording };
