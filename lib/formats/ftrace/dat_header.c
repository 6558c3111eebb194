#include "formats/ftrace/dat_header.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

#define LEAST_PAGE_BYTES 256
#define MAX_PAGE_BYTES (16 << 20)
#define MAX_OPTION_SECTIONS 4096
#define MAX_BUFFERS 256
#define LABEL_BYTES 10
#define SECTION_IS_PACKED 1

enum dat_option {
	OPTION_DONE = 0,
	OPTION_CPU_STATS = 2,
	OPTION_BUFFER = 3,
	OPTION_CLOCK = 4,
	OPTION_TICKS = 14,
	OPTION_HEADERS = 16,
	OPTION_FTRACE_FORMATS = 17,
	OPTION_EVENT_FORMATS = 18,
	OPTION_TEXT_BUFFER = 22,
};

/* What is needed only while the header is read. */
struct dat_parser {
	struct dat_header *header;
	uint32_t cpu_count; /* version 6 */
	bool has_clock;
	char clock[32];
	bool in_instance; /* the statistics that follow are not the top instance's */
	uint64_t sections[OPTION_EVENT_FORMATS + 1];
};

void dat_header_deinit(struct dat_header *header)
{
	for (size_t i = 0; i < header->buffer_count; i++) {
		free(header->buffers[i].name);
		free(header->buffers[i].cpus);
	}
	free(header->buffers);
	free(header->stats);
	dat_events_destroy(header->events);
	error_destroy(header->file.err);
}

static void expect_string(struct dat_cursor *cursor, const char *expected)
{
	STRBUF(found);
	dat_string(cursor, &found);
	if (strcmp(strbuf_text(&found), expected))
		dat_fail(cursor, "expected \"%s\"", expected);
}

static void read_page_layout(struct dat_header *header, struct dat_cursor *cursor)
{
	STRBUF(text);
	expect_string(cursor, "header_page");
	dat_text(cursor, dat_number(cursor, 8), &text);
	header->commit = dat_field_find(strbuf_text(&text), "commit");
	header->page_data = dat_field_find(strbuf_text(&text), "data");
	if ((header->commit.size != 4 && header->commit.size != 8) || header->commit.offset != 8 ||
	    header->page_data.offset < 8 + header->commit.size ||
	    header->page_data.offset >= LEAST_PAGE_BYTES)
		dat_fail(cursor, "the layout of pages is not one that Linux has");
	expect_string(cursor, "header_event");
	dat_skip(cursor, dat_number(cursor, 8));
}

static void read_formats(struct dat_header *header, struct dat_cursor *cursor)
{
	STRBUF(text);
	for (uint64_t left = dat_number(cursor, 4); left && !cursor->err; left--) {
		dat_text(cursor, dat_number(cursor, 8), &text);
		dat_events_learn(header->events, strbuf_text(&text), cursor);
	}
}

static void read_systems(struct dat_header *header, struct dat_cursor *cursor)
{
	STRBUF(name);
	for (uint64_t left = dat_number(cursor, 4); left && !cursor->err; left--) {
		dat_string(cursor, &name);
		read_formats(header, cursor);
	}
}

/* From "local [mono] boot", or a name alone. */
static void set_clock(char clock[32], const char *text)
{
	const char *chosen = strchr(text, '[');
	text = chosen ? chosen + 1 : text;
	snprintf(clock, 32, "%.*s", (int)strcspn(text, "] \n"), text);
}

static uint64_t statistic(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static void take_stats(struct dat_parser *parser, const char *text)
{
	struct dat_header *header = parser->header;
	parser->in_instance |= strstr(text, "Buffer: ") != NULL;
	if (!parser->in_instance && text_after(text, "CPU: "))
		*ARRAY_PUSH(header->stats, header->stats_count) =
			(struct dat_cpu_stats){ statistic(text, "CPU: "),
						statistic(text, "\noverrun: "),
						statistic(text, "\nread events: ") };
}

/* NULL, with an error, if there are too many. */
static struct dat_buffer *add_buffer(struct dat_header *header, struct dat_cursor *cursor,
				     const char *name)
{
	if (header->buffer_count == MAX_BUFFERS) {
		dat_fail(cursor, "more than %d tracing instances", MAX_BUFFERS);
		return NULL;
	}
	struct dat_buffer *buffer = ARRAY_PUSH(header->buffers, header->buffer_count);
	buffer->name = xstrdup(name);
	return buffer;
}

static void read_cpu(struct dat_buffer *buffer, struct dat_cursor *cursor, uint64_t number)
{
	struct dat_cpu cpu = { number, dat_number(cursor, 8) };
	cpu.size = dat_number(cursor, 8);
	if (number >= SCHED_MAX_CPUS || buffer->cpu_count >= SCHED_MAX_CPUS)
		dat_fail(cursor, "CPU %" PRIu64 ", where the limit is %d", number, SCHED_MAX_CPUS);
	if (cpu.size && !cursor->err)
		*ARRAY_PUSH(buffer->cpus, buffer->cpu_count) = cpu;
}

/* Version 6: the table that follows the label "flyrecord", and the clock that may follow that. */
static void read_cpu_table(struct dat_parser *parser, struct dat_cursor *cursor, const char *name)
{
	struct dat_header *header = parser->header;
	struct dat_buffer *buffer = add_buffer(header, cursor, name);
	if (!buffer)
		return;
	buffer->page_size = header->page_size;
	for (uint32_t cpu = 0; cpu < parser->cpu_count && !cursor->err; cpu++)
		read_cpu(buffer, cursor, cpu);
	if (!parser->has_clock || cursor->err)
		return;
	struct dat_cursor trial = *cursor;
	STRBUF(text);
	dat_text(&trial, dat_number(&trial, 8), &text);
	error_destroy(trial.err);
	set_clock(buffer->clock, strchr(strbuf_text(&text), '[') ? text.data : parser->clock);
}

/* The flags of the section at @offset, whose content the cursor is then at. */
static uint64_t enter_section(struct dat_cursor *cursor, uint64_t offset, enum dat_option id,
			      const char *part)
{
	dat_seek(cursor, offset, part);
	if (dat_number(cursor, 2) != id)
		dat_fail(cursor, "expected a section of type %d", id);
	uint64_t flags = dat_number(cursor, 2);
	dat_skip(cursor, 4 + 8);
	return flags;
}

static void read_buffer_option(struct dat_parser *parser, struct dat_cursor *cursor)
{
	struct dat_header *header = parser->header;
	uint64_t offset = dat_number(cursor, 8);
	STRBUF(text);
	dat_string(cursor, &text);
	struct dat_cursor there = header->file;
	there.err = NULL;
	if (header->version == 6) {
		dat_seek(&there, offset, "an instance's table of CPUs");
		expect_string(&there, "flyrecord");
		read_cpu_table(parser, &there, strbuf_text(&text));
	} else {
		struct dat_buffer *buffer = add_buffer(header, cursor, strbuf_text(&text));
		if (!buffer)
			return;
		dat_string(cursor, &text);
		set_clock(buffer->clock, strbuf_text(&text));
		buffer->page_size = dat_number(cursor, 4);
		for (uint64_t left = dat_number(cursor, 4); left && !cursor->err; left--)
			read_cpu(buffer, cursor, dat_number(cursor, 4));
		buffer->packed = enter_section(&there, offset, OPTION_BUFFER, "the events") &
				 SECTION_IS_PACKED;
	}
	cursor->err = error_first(cursor->err, there.err);
}

static struct error *refuse_latency(const struct dat_cursor *cursor)
{
	return error_new("%s holds the text of a latency tracer, not events; record with -e sched",
			 input_name(cursor->input));
}

/* Others are skipped, among them the thread groups that GpuVis has put under two numbers. */
static void read_option(struct dat_parser *parser, struct dat_cursor *cursor, uint64_t id)
{
	uint64_t size = dat_number(cursor, 4), start = cursor->offset;
	STRBUF(text);
	if (id == OPTION_CPU_STATS || id == OPTION_CLOCK)
		dat_text(cursor, size, &text);
	if (id == OPTION_CPU_STATS) {
		take_stats(parser, strbuf_text(&text));
	} else if (id == OPTION_CLOCK) {
		parser->has_clock = true;
		set_clock(parser->clock, strbuf_text(&text));
	} else if (id == OPTION_BUFFER) {
		read_buffer_option(parser, cursor);
	} else if (id == OPTION_TICKS) {
		parser->header->tick_multiplier = dat_number(cursor, 4);
		parser->header->tick_shift = dat_number(cursor, 4);
		if (parser->header->tick_shift > 32)
			dat_fail(cursor, "the rate of the clock is impossible");
	} else if (id == OPTION_TEXT_BUFFER && !cursor->err) {
		cursor->err = refuse_latency(cursor);
	} else if (id == OPTION_DONE || (id >= OPTION_HEADERS && id <= OPTION_EVENT_FORMATS)) {
		parser->sections[id] = dat_number(cursor, 8);
	}
	cursor->offset = start;
	dat_skip(cursor, size);
}

static void read_version_6(struct dat_parser *parser)
{
	struct dat_header *header = parser->header;
	struct dat_cursor *cursor = &header->file;
	read_page_layout(header, cursor);
	/* Since Linux 6.8, the pages of a ring buffer may be larger than those of memory. */
	header->page_size =
		MAX(header->page_size, header->page_data.offset + header->page_data.size);
	cursor->part = "the event formats";
	read_formats(header, cursor);
	read_systems(header, cursor);
	cursor->part = "the symbols and names";
	dat_skip(cursor, dat_number(cursor, 4));
	dat_skip(cursor, dat_number(cursor, 4));
	dat_skip(cursor, dat_number(cursor, 8));
	cursor->part = "the options";
	parser->cpu_count = dat_number(cursor, 4);

	char label[LABEL_BYTES];
	dat_bytes(cursor, label, sizeof(label));
	if (!memcmp(label, "options  ", sizeof(label))) {
		for (uint64_t id; (id = dat_number(cursor, 2));)
			read_option(parser, cursor, id);
		dat_bytes(cursor, label, sizeof(label));
	}
	cursor->part = "the table of CPUs";
	if (!memcmp(label, "latency  ", sizeof(label)))
		cursor->err = refuse_latency(cursor);
	else if (memcmp(label, "flyrecord", sizeof(label)))
		dat_fail(cursor, "expected \"flyrecord\"");
	read_cpu_table(parser, cursor, "");
}

static void read_options(struct dat_parser *parser, struct dat_cursor *cursor)
{
	uint64_t id;
	do {
		id = dat_number(cursor, 2);
		read_option(parser, cursor, id);
	} while (id != OPTION_DONE);
}

static void read_section(struct dat_parser *parser, enum dat_option id, const char *part)
{
	struct dat_cursor *file = &parser->header->file, *cursor = file, unpacked;
	STRBUF(content);
	if (!parser->sections[id])
		dat_fail(file, "no option leads to %s", part);
	if (enter_section(file, parser->sections[id], id, part) & SECTION_IS_PACKED) {
		dat_unpack(file, DAT_MAX_BLOCK_BYTES, &content);
		unpacked = (struct dat_cursor){ file->input, (const uint8_t *)strbuf_text(&content),
						.size = content.length,
						.big_endian = file->big_endian, .part = part };
		cursor = &unpacked;
	}
	if (file->err)
		return;
	if (id == OPTION_DONE)
		read_options(parser, cursor);
	else if (id == OPTION_HEADERS)
		read_page_layout(parser->header, cursor);
	else if (id == OPTION_FTRACE_FORMATS)
		read_formats(parser->header, cursor);
	else
		read_systems(parser->header, cursor);
	file->err = cursor->err;
}

static void read_version_7(struct dat_parser *parser)
{
	struct dat_cursor *cursor = &parser->header->file;
	STRBUF(text);
	dat_string(cursor, &text);
	if (!strcmp(strbuf_text(&text), "zstd"))
		cursor->packing = PACKING_ZSTD;
	else if (!strcmp(strbuf_text(&text), "zlib"))
		cursor->packing = PACKING_ZLIB;
	else if (strcmp(strbuf_text(&text), "none"))
		dat_fail(cursor, "expected the compression none, zstd or zlib, found \"%.20s\"",
			 strbuf_text(&text));
	dat_string(cursor, &text);
	parser->sections[OPTION_DONE] = dat_number(cursor, 8);
	for (int count = 0; parser->sections[OPTION_DONE] && !cursor->err; count++) {
		if (count == MAX_OPTION_SECTIONS)
			dat_fail(cursor,
				 "the options lead in a circle, or past the limit of %d sections",
				 MAX_OPTION_SECTIONS);
		read_section(parser, OPTION_DONE, "the options");
	}
	read_section(parser, OPTION_HEADERS, "the layout of pages");
	if (parser->sections[OPTION_FTRACE_FORMATS])
		read_section(parser, OPTION_FTRACE_FORMATS, "ftrace's own formats");
	read_section(parser, OPTION_EVENT_FORMATS, "the event formats");
}

/* Else a small file could stand for any amount of events. One that is cut short fails later. */
static void check_apart(struct dat_cursor *cursor, const struct dat_buffer *buffer)
{
	uint64_t total = 0;
	for (const struct dat_cpu *cpu = buffer->cpus; cpu < buffer->cpus + buffer->cpu_count;
	     cpu++)
		total += cpu->size <= cursor->size - MIN(cpu->offset, cursor->size) ? cpu->size : 0;
	if (total > cursor->size)
		dat_fail(cursor, "the events of its CPUs overlap");
}

struct error *dat_header_read(struct dat_header *header)
{
	struct dat_cursor *cursor = &header->file;
	dat_seek(cursor, strlen(DAT_MAGIC), "the header");
	STRBUF(version);
	dat_string(cursor, &version);
	TRY(dat_check(cursor));
	if (strcmp(version.data, "6") && strcmp(version.data, "7"))
		return error_new("%s: a trace.dat of version \"%.20s\"; only 6 and 7 can be read",
				 input_name(cursor->input), version.data);
	header->version = *version.data - '0';
	cursor->big_endian = dat_number(cursor, 1);
	dat_skip(cursor, 1); /* the size of a long in trace-cmd, not in the kernel */
	header->page_size = dat_number(cursor, 4);
	header->events = dat_events_create(cursor->big_endian);

	struct dat_parser parser = { header };
	if (header->version == 6)
		read_version_6(&parser);
	else
		read_version_7(&parser);
	for (size_t i = 0; i < header->buffer_count; i++) {
		uint32_t size = header->buffers[i].page_size;
		if (size < LEAST_PAGE_BYTES || size > MAX_PAGE_BYTES || (size & (size - 1)))
			dat_fail(
				cursor,
				"pages of %" PRIu32
				" bytes, where a power of two from %d bytes to the limit of %d MiB is expected",
				size, LEAST_PAGE_BYTES, MAX_PAGE_BYTES >> 20);
		check_apart(cursor, &header->buffers[i]);
	}
	return dat_check(cursor);
}
