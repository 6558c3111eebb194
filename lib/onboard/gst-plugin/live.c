#include "onboard/gst-plugin/live.h"

#include "onboard/gst-plugin/graph.h"

#include <linux/memfd.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *live_path;
static atomic_int offered_fd = -1;

void live_set_path(const char *path)
{
	live_path = g_strdup(path);
}

/* On the tracer's thread, which is the only one that writes it. */
void live_offer(bool is_offered)
{
	if (offered_fd >= 0)
		close(offered_fd);
	offered_fd =
		is_offered ? (int)syscall(SYS_memfd_create, LIVE_MEMORY_FILE, MFD_CLOEXEC) : -1;
}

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

/* Not g_file_set_contents(), which waits for the disk. */
static void replace_file(const char *path, const char *text)
{
	g_autofree char *draft = g_strconcat(path, ".new", NULL);
	FILE *file = fopen(draft, "we");
	if (!file)
		return;
	fputs(text, file);
	if (fclose(file) || rename(draft, path))
		remove(draft);
}

void live_update(int64_t span_ns)
{
	if (!live_path && offered_fd < 0)
		return;
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct live_row));
	graph_each_element(add_row, rows);
	if (!rows->len || !span_ns)
		return;
	g_array_sort(rows, busiest_first);
	g_autoptr(GString) text = g_string_new(LIVE_HEADER);
	for (unsigned i = 0; i < MIN(rows->len, LIVE_MAX_ELEMENTS); i++) {
		const struct live_row *row = &g_array_index(rows, struct live_row, i);
		g_string_append_printf(text, "%.0f\t%.0f\t%.0f\t%" G_GINT64_FORMAT "\t%.*s\t%s\n",
				       1e12 * row->added.count / span_ns,
				       1e6 * row->added.wall_ns / span_ns,
				       1e6 * row->added.cpu_ns / span_ns, row->dropped,
				       LIVE_MAX_NAME, row->factory, row->name);
	}
	if (live_path)
		replace_file(live_path, text->str);
	if (offered_fd >= 0 && (pwrite(offered_fd, text->str, text->len, 0) < 0 ||
				ftruncate(offered_fd, (off_t)text->len)))
		live_offer(false);
}
