#include "onboard/gst-plugin/live.h"

#include "onboard/gst-plugin/graph.h"

#include <stdio.h>

struct live_row {
	struct live_reading added;
	int64_t dropped;
	const char *factory;
	char name[LIVE_MAX_NAME + 1];
};

static void add_row(struct traced_element *element, void *rows)
{
	struct live_reading before = element->shown;
	element->shown = (struct live_reading){ 0, counter_get(&element->calls),
						counter_get(&element->wall_ns),
						counter_get(&element->cpu_ns) };
	if (!element->shown.count)
		return;
	struct live_row row = {
		.added = { 0, element->shown.count - before.count,
			   element->shown.wall_ns - before.wall_ns,
			   element->shown.cpu_ns - before.cpu_ns },
		.dropped = counter_get(&element->dropped),
		.factory = element->factory,
	};
	g_strlcpy(row.name, element->name, sizeof(row.name));
	g_strdelimit(row.name, "\t\n", ' ');
	g_array_append_val(rows, row);
}

static int busiest_first(const void *first, const void *second)
{
	const struct live_row *a = first, *b = second;
	return (a->added.wall_ns < b->added.wall_ns) - (a->added.wall_ns > b->added.wall_ns);
}

void live_write(const char *path, int64_t span_ns)
{
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct live_row));
	graph_each_element(add_row, rows);
	if (!rows->len)
		return;
	g_array_sort(rows, busiest_first);

	/* Not g_file_set_contents(), which waits for the disk. */
	g_autofree char *draft = g_strconcat(path, ".new", NULL);
	FILE *file = fopen(draft, "we");
	if (!file)
		return;
	fputs(LIVE_HEADER, file);
	for (unsigned i = 0; i < MIN(rows->len, LIVE_MAX_ELEMENTS); i++) {
		const struct live_row *row = &g_array_index(rows, struct live_row, i);
		fprintf(file, "%.0f\t%.0f\t%.0f\t%" G_GINT64_FORMAT "\t%.*s\t%s\n",
			1e12 * row->added.count / span_ns, 1e6 * row->added.wall_ns / span_ns,
			1e6 * row->added.cpu_ns / span_ns, row->dropped, LIVE_MAX_NAME,
			row->factory, row->name);
	}
	if (fclose(file) || rename(draft, path))
		remove(draft);
}
