#include "formats/span_readers.h"

#include <inttypes.h>

static void add_warnings(struct span_trace *trace, const char *name)
{
	STRBUF(left);
	for (enum leftover kind = 0; kind < LEFTOVERS; kind++) {
		if (trace->leftovers[kind])
			strbuf_addf(&left, "%s%s: %" PRId64, left.length ? "; " : "",
				    leftover_names[kind].phrase, trace->leftovers[kind]);
	}
	if (left.length)
		strlist_addf(&trace->warnings, "%s: left out of the figures: %s", name, left.data);
	if (trace->cut_off)
		strlist_addf(&trace->warnings, "%s%s is cut off; what came before is used", name,
			     trace->files > 1 ? " or a file that belongs to it" : "");
}

struct error *spans_read(struct capture_files *files, struct parts *parts, span_reader *read)
{
	SPAN_BUILDER(builder);
	AUTO_FREE char *name = xstrdup(input_name(files->input));
	builder.trace->files = (int64_t)files->rest.count + 1;
	TRY(read(files, &builder, parts));
	TRY(error_prefix(builder_finish(&builder, &parts->spans), "%s", name));
	add_warnings(parts->spans, name);
	strlist_add_all(&parts->warnings, &parts->spans->warnings);
	return NULL;
}
