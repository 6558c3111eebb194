#include "formats/ftrace/dat_writer.h"

#include "base/text.h"

#include <fcntl.h>

enum written_option {
	OPTION_DONE = 0,
	OPTION_CPUSTAT = 2,
	OPTION_TRACECLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_SAVED_TGIDS = 32, /* GpuVis's own */
};

struct dat_writer {
	struct strbuf bytes;
	bool big_endian;
};

static void put_number(struct dat_writer *writer, uint64_t value, int size)
{
	for (int i = 0; i < size; i++)
		strbuf_addc(&writer->bytes,
			    (char)(value >> 8 * (writer->big_endian ? size - 1 - i : i)));
}

static void put_label(struct dat_writer *writer, const char *text)
{
	strbuf_add(&writer->bytes, text, strlen(text) + 1);
}

static void put_text(struct dat_writer *writer, const char *text, int length_size)
{
	put_number(writer, strlen(text), length_size);
	strbuf_adds(&writer->bytes, text);
}

static void put_option(struct dat_writer *writer, enum written_option option, const char *text)
{
	put_number(writer, option, 2);
	put_number(writer, strlen(text) + 1, 4);
	put_label(writer, text);
}

static void put_formats(struct dat_writer *writer, const struct strlist *formats)
{
	put_number(writer, formats->count, 4);
	for (size_t i = 0; i < formats->count; i++)
		put_text(writer, formats->items[i], 8);
}

static void put_systems(struct dat_writer *writer, const struct dat_contents *contents)
{
	const struct dat_system *end = contents->systems + contents->system_count,
				*own = contents->systems;
	while (own < end && strcmp(own->name, "ftrace"))
		own++;
	put_formats(writer, own < end ? &own->formats : &(struct strlist){ 0 });
	put_number(writer, contents->system_count - (own < end), 4);
	for (const struct dat_system *system = contents->systems; system < end; system++) {
		if (system == own)
			continue;
		put_label(writer, system->name);
		put_formats(writer, &system->formats);
	}
}

static void put_options(struct dat_writer *writer, const struct dat_contents *contents)
{
	put_label(writer, "options  ");
	for (size_t i = 0; i < contents->cpu_count; i++) {
		AUTO_FREE char *stats = xasprintf("CPU: %zu\n%s", i, contents->cpus[i].stats);
		put_option(writer, OPTION_CPUSTAT, stats);
	}
	put_option(writer, OPTION_TRACECLOCK, contents->trace_clock);
	put_option(writer, OPTION_UNAME, contents->uname);
	if (*contents->saved_tgids)
		put_option(writer, OPTION_SAVED_TGIDS, contents->saved_tgids);
	put_number(writer, OPTION_DONE, 2);
}

/* From a line such as "field: local_t commit; offset:8; size:8;". */
static uint64_t field_number(const char *header_page, const char *field, const char *key)
{
	const char *line = strstr(header_page, field), *at = line ? strstr(line, key) : NULL;
	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

static struct error *put_header(struct dat_writer *writer, const struct dat_contents *contents)
{
	uint64_t long_size = field_number(contents->header_page, " commit;", "size:");
	uint64_t page_size = field_number(contents->header_page, " data;", "offset:") +
			     field_number(contents->header_page, " data;", "size:");
	if ((long_size != 4 && long_size != 8) || page_size < 1024 || page_size > (1 << 20))
		return error_new("the kernel's events/header_page is not understood");

	put_label(writer, "\x17\x08\x44tracing6");
	put_number(writer, contents->big_endian, 1);
	put_number(writer, long_size, 1);
	put_number(writer, page_size, 4);
	put_label(writer, "header_page");
	put_text(writer, contents->header_page, 8);
	put_label(writer, "header_event");
	put_text(writer, contents->header_event, 8);
	put_systems(writer, contents);
	put_text(writer, contents->kallsyms, 4);
	put_text(writer, contents->printk_formats, 4);
	put_text(writer, contents->saved_cmdlines, 8);
	put_number(writer, contents->cpu_count, 4);
	put_options(writer, contents);

	put_label(writer, "flyrecord");
	uint64_t table_end =
		writer->bytes.length + 16 * contents->cpu_count + 8 + strlen(contents->trace_clock);
	uint64_t offset = roundup(table_end, page_size);
	for (size_t i = 0; i < contents->cpu_count; i++) {
		if (contents->cpus[i].bytes % page_size)
			return error_new("the buffer of CPU %zu did not come in whole pages", i);
		put_number(writer, offset, 8);
		put_number(writer, contents->cpus[i].bytes, 8);
		offset += contents->cpus[i].bytes;
	}
	put_text(writer, contents->trace_clock, 8);
	while (writer->bytes.length % page_size)
		strbuf_addc(&writer->bytes, '\0');
	return NULL;
}

struct error *dat_write(const struct dat_contents *contents, struct output *output)
{
	struct dat_writer writer = { .big_endian = contents->big_endian };
	struct error *err = put_header(&writer, contents);
	if (!err)
		err = output_write(output, writer.bytes.data, writer.bytes.length);
	strbuf_deinit(&writer.bytes);
	TRY(err);

	AUTO_CLOSE int fd = open(contents->pages_path, O_RDONLY | O_CLOEXEC);
	char block[65536];
	ssize_t length = -1;
	while (fd >= 0 && (length = read(fd, block, sizeof(block))) > 0)
		TRY(output_write(output, block, length));
	return length < 0 ? error_errno("cannot read the trace's pages") : NULL;
}
