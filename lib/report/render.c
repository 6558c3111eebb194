#include "report/render.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "io/output.h"

#include <errno.h>

#define SINK_BYTES (64 << 10)

static const struct {
	const char *name;
	renderer *render;
} formats[] = {
	[REPORT_TEXT] = { "text", render_text },
	[REPORT_CSV] = { "csv", render_csv },
	[REPORT_JSON] = { "json", render_json },
	[REPORT_MARKDOWN] = { "markdown", render_markdown },
	[REPORT_HTML] = { "html", render_html },
};

void sink_write(struct sink *sink)
{
	size_t length = sink->buf.length;
	bool failed = fwrite(strbuf_text(&sink->buf), 1, length, sink->stream) != length ||
		      fflush(sink->stream);
	if (failed && errno != EPIPE && !sink->err) /* see base/startup.h */
		sink->err = interrupt_count() ? interrupt_check()
					      : error_errno("cannot write the output");
	strbuf_truncate(&sink->buf, 0);
}

bool sink_drain(struct sink *sink)
{
	if (sink->buf.length >= SINK_BYTES) {
		sink_write(sink);
		if (!sink->err)
			sink->err = interrupt_check();
	}
	return !sink->err;
}

struct error *sink_finish(struct sink *sink)
{
	sink_write(sink);
	strbuf_deinit(&sink->buf);
	return TAKE(sink->err);
}

const struct table *report_table_at(const struct report *report, size_t index, enum audience reader)
{
	const struct table *table = report->items[index].table;
	if (!table || !audience_has(table->schema.audience, reader))
		return NULL;
	return table->schema.name || reader == FOR_PEOPLE ? table : NULL;
}

size_t report_find_table(const struct report *report, const char *name, size_t from)
{
	for (; from < report->count; from++) {
		const struct table *table = report_table_at(report, from, FOR_PROGRAMS);
		if (table && !strcmp(table->schema.name, name))
			break;
	}
	return from;
}

struct error *report_format_parse(const char *name, enum report_format *format)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcmp(name, formats[i].name)) {
			*format = i;
			return NULL;
		}
	}
	return error_of(ERROR_USAGE, "unknown format \"%s\": use text, csv, json, markdown or html",
			name);
}

static bool locale_is_utf8(void)
{
	const char *name =
		text_or(getenv("LC_ALL"), text_or(getenv("LC_CTYPE"), text_or(getenv("LANG"), "")));
	return strcasestr(name, "utf-8") || strcasestr(name, "utf8");
}

struct render_options render_options_for(FILE *stream, enum report_format format)
{
	struct render_options options = { .format = format, .unicode = locale_is_utf8() };
	if (!isatty(fileno(stream)))
		return options;

	options.color =
		text_is_empty(getenv("NO_COLOR")) && strcmp(text_or(getenv("TERM"), ""), "dumb");
	options.columns = (int)terminal_columns(fileno(stream));
	return options;
}

struct error *report_render(const struct report *report, const struct render_options *options,
			    FILE *stream)
{
	struct sink sink = { .stream = stream };
	formats[options->format].render(report, options, &sink);
	return sink_finish(&sink);
}

struct error *report_save(const struct report *report, enum report_format format, const char *path)
{
	AUTO(output) *output = NULL;
	TRY(output_open(path, &output));
	struct render_options options = { .format = format, .unicode = true };
	TRY(error_prefix(report_render(report, &options, output_stream(output)), "%s", path));
	TRY(interrupt_check());
	return output_commit(output);
}
