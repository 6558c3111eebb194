#include "formats/span_readers.h"

#include <inttypes.h>

static void add_warnings(struct span_trace *trace, const struct span_builder *builder,
			 const char *name)
{
	STRBUF(left);
	for (enum leftover kind = 0; kind < LEFTOVERS; kind++) {
		if (trace->leftovers[kind])
			strbuf_addf(&left, "%s%s: %" PRId64, left.length ? "; " : "",
				    leftover_names[kind].phrase, trace->leftovers[kind]);
	}
	if (left.length)
		strlist_addf(&trace->warnings, "%s: left out of the figures: %s", name, left.data);
	if (builder->first_fault)
		strlist_addf(&trace->warnings,
			     "%s: the first event that is not valid JSON is at %s", name,
			     builder->first_fault->message);
	if (builder->overlaps)
		strlist_addf(&trace->warnings,
			     "%s: spans that overlap another of their thread without lying inside "
			     "it: %zu; the self times of both count the time that they share",
			     name, builder->overlaps);
	if (trace->cut_off)
		strlist_addf(&trace->warnings, "%s%s is cut off; what came before is used", name,
			     trace->files > 1 ? " or a file that belongs to it" : "");
}

struct error *spans_finish(struct span_builder *builder, const char *name, struct parts *parts)
{
	TRY(error_prefix(builder_finish(builder, &parts->spans), "%s", name));
	add_warnings(parts->spans, builder, name);
	strlist_add_all(&parts->warnings, &parts->spans->warnings);
	return NULL;
}

struct error *spans_read(struct capture_files *files, struct parts *parts, span_reader *read)
{
	SPAN_BUILDER(builder);
	AUTO_FREE char *name = xstrdup(input_name(files->input));
	builder.trace->files = (int64_t)files->rest.count + 1;
	TRY(read(files, &builder, parts));
	return spans_finish(&builder, name, parts);
}
