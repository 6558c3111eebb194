#include "formats/perf_data/container.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "io/output.h"

#include <inttypes.h>
#include <zstd.h>

#define MAGIC "PERFILE2"
#define MAGIC_SWAPPED "2ELIFREP"
#define PIPE_HEADER_BYTES 16
#define BUFFER_BYTES (256 << 10)
#define MAX_SECTION_BYTES (64 << 20)
#define MIN_ATTR_BYTES 64

struct perf_section {
	uint64_t offset, size;
};

struct perf_file_header {
	char magic[8];
	uint64_t size, attr_size;
	struct perf_section attrs, data, event_types;
	uint64_t features[4];
};

/* Bytes that are to become records. */
struct record_buffer {
	size_t length;
	uint64_t skip; /* of data that follow a record, and that its size leaves out */
	char bytes[BUFFER_BYTES];
};

struct perf_container {
	struct input *input;
	const char *name;
	const struct perf_visitor *visitor;
	bool cut_off;
	uint64_t size;	   /* of a file */
	uint64_t position; /* of the record in hand */
	struct output *spool;
	struct input *spooled;
	ZSTD_DStream *zstd;
	struct record_buffer plain, unpacked;
};

static void perf_container_destroy(struct perf_container *file)
{
	ZSTD_freeDStream(file->zstd);
	input_destroy(file->spooled);
	output_destroy(file->spool);
	free(file);
}
DEFINE_AUTO(perf_container)

bool perf_data_sniff(const char *head, size_t length)
{
	return length >= 8 && (!memcmp(head, MAGIC, 8) || !memcmp(head, MAGIC_SWAPPED, 8));
}

static struct error *damaged(const struct perf_container *file, const char *what)
{
	return error_new("%s: damaged at byte %" PRIu64 ": %s", file->name, file->position, what);
}

static struct error *split_records(struct perf_container *file, struct record_buffer *buffer,
				   uint64_t position);

/* All compressed records are one stream, and a record may begin in one and end in the next. */
static struct error *unpack(struct perf_container *file, struct perf_cursor packed)
{
	struct record_buffer *buffer = &file->unpacked;
	if (!file->zstd && !(file->zstd = ZSTD_createDStream()))
		return error_new("%s: out of memory", file->name);
	ZSTD_inBuffer in = { packed.at, perf_left(&packed) };
	for (bool filled = true; filled || in.pos < in.size;) {
		ZSTD_outBuffer out = { buffer->bytes, sizeof(buffer->bytes), buffer->length };
		if (ZSTD_isError(ZSTD_decompressStream(file->zstd, &out, &in)))
			return damaged(file, "a compressed record cannot be unpacked");
		filled = out.pos == out.size;
		buffer->length = out.pos;
		TRY(split_records(file, buffer, 0));
		TRY(interrupt_check());
	}
	return NULL;
}

static struct error *take_attr(struct perf_container *file, struct perf_cursor body)
{
	struct perf_cursor peek = body;
	perf_u32(&peek);
	uint32_t size = perf_u32(&peek) ?: MIN_ATTR_BYTES;
	struct perf_cursor attr = perf_part(&body, size);
	if (attr.overrun || size < MIN_ATTR_BYTES)
		return damaged(file, "the description of an event does not fit its record");
	return file->visitor->event(file->visitor->context, attr, body);
}

static struct error *take_record(struct perf_container *file, struct record_buffer *buffer,
				 struct perf_record *record)
{
	const struct perf_visitor *visitor = file->visitor;
	struct perf_cursor *body = &record->body;
	switch (record->header.type) {
	case RECORD_ATTR:
		return take_attr(file, *body);
	case RECORD_FEATURE: {
		uint64_t feature = perf_u64(body);
		return visitor->feature(visitor->context, feature, *body);
	}
	case RECORD_TRACING_DATA:
		buffer->skip = perf_u32(body);
		return NULL;
	case RECORD_AUXTRACE:
		buffer->skip = perf_u64(body);
		return NULL;
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		if (buffer == &file->unpacked)
			return damaged(file, "a compressed record lies within another");
		return unpack(file, record->header.type == RECORD_COMPRESSED
					    ? *body
					    : perf_part(body, perf_u64(body)));
	default:
		return visitor->record(visitor->context, record);
	}
}

static bool is_all_zeros(const char *bytes, size_t length)
{
	return !*bytes && !memcmp(bytes, bytes + 1, length - 1);
}

/* Takes the whole records, and keeps the rest. @position is that of the buffer, if it is plain. */
static struct error *split_records(struct perf_container *file, struct record_buffer *buffer,
				   uint64_t position)
{
	size_t at = 0;
	for (struct perf_record record;;) {
		size_t skipped = MIN(buffer->skip, buffer->length - at);
		buffer->skip -= skipped;
		at += skipped;
		const char *start = buffer->bytes + at;
		size_t left = buffer->length - at;
		if (buffer == &file->plain)
			file->position = position + at;
		if (left < sizeof(record.header))
			break;
		memcpy(&record.header, start, sizeof(record.header));
		/* A board that lost power may leave zeros in place of the end. */
		if (!record.header.size && is_all_zeros(start, left) &&
		    left < sizeof(buffer->bytes))
			break;
		if (record.header.size < sizeof(record.header) ||
		    record.header.type >= RECORD_TYPES)
			return damaged(file, "expected a record");
		if (left < record.header.size)
			break;
		record.body = (struct perf_cursor){ start + sizeof(record.header),
						    start + record.header.size };
		record.position = file->position;
		TRY(take_record(file, buffer, &record));
		at += record.header.size;
	}
	memmove(buffer->bytes, buffer->bytes + at, buffer->length -= at);
	return NULL;
}

/* Of a file, from @position up to @end; of a pipe, to its end. */
static struct error *read_records(struct perf_container *file, uint64_t position, uint64_t end)
{
	struct record_buffer *buffer = &file->plain;
	for (;;) {
		char *room = buffer->bytes + buffer->length;
		size_t size = MIN(sizeof(buffer->bytes) - buffer->length, end - position);
		if (file->size)
			TRY(input_read_at(file->input, position, room, size));
		else
			TRY(input_read(file->input, room, size, &size));
		if (!size)
			break;
		position += size;
		buffer->length += size;
		TRY(split_records(file, buffer, position - buffer->length));
	}
	file->cut_off |= buffer->length || buffer->skip || file->unpacked.length;
	return NULL;
}

/* Build-ids come last, and are needed first. So what cannot seek is copied to a scratch file. */
static struct error *make_seekable(struct perf_container *file)
{
	if (input_is_plain(file->input, &file->size))
		return NULL;
	TRY(output_open_scratch(&file->spool));
	for (size_t length = BUFFER_BYTES; length == BUFFER_BYTES;) {
		TRY(input_read(file->input, file->plain.bytes, BUFFER_BYTES, &length));
		TRY(output_write(file->spool, file->plain.bytes, length));
		file->size += length;
	}
	TRY(output_flush(file->spool));
	TRY(input_open_binary(output_draft_path(file->spool), file->name, &file->spooled));
	file->input = file->spooled;
	return NULL;
}

static bool lies_within(const struct perf_container *file, struct perf_section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

/* The cursor is overrun if the file ends first. It lasts as long as @bytes. */
static struct error *read_section(struct perf_container *file, struct perf_section section,
				  struct strbuf *bytes, struct perf_cursor *cursor)
{
	*cursor = (struct perf_cursor){ "", NULL, !lies_within(file, section) };
	cursor->end = cursor->at;
	if (cursor->overrun)
		return NULL;
	if (section.size > MAX_SECTION_BYTES)
		return error_new("%s: the section at byte %" PRIu64 " is larger than %s, the limit",
				 file->name, section.offset, text_bytes(MAX_SECTION_BYTES).text);
	char *room = strbuf_extend(bytes, section.size);
	*cursor = (struct perf_cursor){ room, room + section.size };
	return input_read_at(file->input, section.offset, room, section.size);
}

static struct error *ends_in_header(const struct perf_container *file)
{
	return error_new("%s: ends within its header, before any sample", file->name);
}

static struct error *read_events(struct perf_container *file, const struct perf_file_header *header)
{
	STRBUF(bytes);
	struct perf_cursor attrs;
	struct perf_section ids;
	if (header->attr_size < MIN_ATTR_BYTES + sizeof(ids) || header->attr_size > UINT16_MAX)
		return error_new("%s: damaged header: an event of %" PRIu64 " bytes", file->name,
				 header->attr_size);
	TRY(read_section(file, header->attrs, &bytes, &attrs));
	while (perf_left(&attrs) >= header->attr_size) {
		struct perf_cursor attr = perf_part(&attrs, header->attr_size - sizeof(ids));
		perf_copy(&attrs, &ids, sizeof(ids));
		STRBUF(id_bytes);
		struct perf_cursor own_ids;
		TRY(read_section(file, ids, &id_bytes, &own_ids));
		if (own_ids.overrun)
			return ends_in_header(file);
		TRY(file->visitor->event(file->visitor->context, attr, own_ids));
	}
	return attrs.overrun ? ends_in_header(file) : NULL;
}

/* A table behind the records has a section for each bit of the header. */
static struct error *read_features(struct perf_container *file,
				   const struct perf_file_header *header)
{
	const uint64_t wanted = 1 << FEATURE_BUILD_IDS | 1 << FEATURE_HOST | 1 << FEATURE_RELEASE |
				1 << FEATURE_EVENTS;
	struct perf_section section,
		entry = { header->data.offset + header->data.size, sizeof(section) };
	for (uint64_t rest = header->features[0]; rest; rest &= rest - 1) {
		int feature = __builtin_ctzll(rest);
		if (lies_within(file, entry))
			TRY(input_read_at(file->input, entry.offset, &section, sizeof(section)));
		if (!lies_within(file, entry) || !lies_within(file, section))
			return NULL;
		entry.offset += entry.size;
		if (!(wanted >> feature & 1))
			continue;
		STRBUF(bytes);
		struct perf_cursor cursor;
		TRY(read_section(file, section, &bytes, &cursor));
		TRY(file->visitor->feature(file->visitor->context, feature, cursor));
	}
	return NULL;
}

static struct error *read_file(struct perf_container *file, const struct perf_file_header *header)
{
	if (header->features[0] >> FEATURE_DIRECTORY & 1)
		return error_new("%s: its samples lie in other files, as `perf record --threads` "
				 "leaves them; record without that",
				 file->name);
	TRY(make_seekable(file));
	TRY(read_events(file, header));
	if (header->data.offset > file->size)
		return ends_in_header(file);
	/* perf writes the size of the records when it ends. */
	file->cut_off = !header->data.size || !lies_within(file, header->data);
	if (file->cut_off)
		return read_records(file, header->data.offset, file->size);
	TRY(read_features(file, header));
	TRY(read_records(file, header->data.offset, header->data.offset + header->data.size));
	return file->plain.length ? damaged(file, "a record runs past the end of the records")
				  : NULL;
}

static struct error *read_pipe(struct perf_container *file)
{
	file->plain.skip = PIPE_HEADER_BYTES;
	return read_records(file, 0, UINT64_MAX);
}

struct error *perf_data_visit(struct input *input, const struct perf_visitor *visitor,
			      bool *cut_off)
{
	AUTO(perf_container) *file = xcalloc(1, sizeof(*file));
	file->input = input;
	file->name = input_name(input);
	file->visitor = visitor;

	size_t length;
	const char *head = input_head(input, &length);
	struct perf_file_header header = { 0 };
	memcpy(&header, head, MIN(length, sizeof(header)));
	if (!perf_data_sniff(head, length))
		return error_new("%s: expected perf.data, which begins with " MAGIC, file->name);
	if (memcmp(head, MAGIC, 8) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
		return error_new("%s: perf.data of or on a big-endian machine is not supported; "
				 "give the text of `perf script`",
				 file->name);
	if (length < MIN(MAX(header.size, PIPE_HEADER_BYTES), sizeof(header)))
		return ends_in_header(file);
	if (header.size != PIPE_HEADER_BYTES && header.size != sizeof(header))
		return error_new("%s: expected a header of 16 or 104 bytes, found %" PRIu64,
				 file->name, header.size);
	TRY(header.size == PIPE_HEADER_BYTES ? read_pipe(file) : read_file(file, &header));
	*cut_off = file->cut_off;
	return NULL;
}
