#include "console/pipeline/commands.h"

#include "base/path.h"
#include "console/pipeline/drawing.h"
#include "io/input.h"
#include "io/output.h"
#include "report/graphviz.h"
#include "report/picture.h"

#define LEGEND                                                                                     \
	"Times are for one buffer. " FULL_QUEUE_MEANS                                              \
	" Colours go from green, idle, to red, at least 80% busy; queues are blue, and what was "  \
	"not measured is grey. Links show caps and buffers a second where these change."

static const struct command_option option_out = {
	.name = "out",
	.type = OPTION_FILE,
	.argument = "FILE",
	.help = "a .svg, .png or .dot file (default: an outline, as text)",
	.positional = true,
	.alias = "file",
};

const struct command_option option_shape = {
	.name = "shape",
	.type = OPTION_FILE,
	.argument = "FILE.dot",
	.help = "take links and caps from a graph that GStreamer dumped",
};

static const struct table_column columns[] = {
	{ "from" },   { "from_pad" }, { "to" },
	{ "to_pad" }, { "caps" },     { "buffers_per_s", .unit = UNIT_NUMBER },
	VIEW_COLUMN,  { 0 },
};
static const struct table_schema schema = { "links", columns, FOR_PROGRAMS };

struct graph {
	struct parts dumped;
	struct loads loads;
	struct pipeline_drawing drawing;
};

static void graph_deinit(struct graph *graph)
{
	drawing_deinit(&graph->drawing);
	loads_deinit(&graph->loads);
	parts_deinit(&graph->dumped);
}

static struct error *read_shape(const char *path, struct parts *parts)
{
	AUTO(input) *input = NULL;
	TRY(input_open(path, &input));
	if (format_recognise(input) != &gst_dot_format)
		return error_new(
			"%s is not a graph from GStreamer; GST_DEBUG_DUMP_DOT_DIR=DIR makes "
			"gst-launch-1.0 write them",
			path);
	return gst_dot_format.read(&(struct capture_files){ &gst_dot_format, input }, parts);
}

static struct error *graph_init(const struct query *query, const struct view *view,
				struct graph *graph, struct report *report)
{
	const char *path = query_text(query, &option_shape, NULL);
	if (path)
		TRY(read_shape(path, &graph->dumped));
	graph->loads = loads_of(view);
	AUTO(report) *unused = report_create();
	graph->drawing = drawing_of(path ? graph->dumped.pipeline : view->pipeline, view,
				    &graph->loads, bottleneck_add(view, &graph->loads, unused));
	if (path && !graph->drawing.matched)
		return error_new("%s and %s have no element's name in common", path, view->label);
	if (path && !graph->dumped.pipeline->complete)
		report_warning(report, "%s is cut short", path);
	return NULL;
}

static void add_caveats(const struct graph *graph, struct report *report)
{
	const struct pipeline *shape = graph->drawing.shape;
	if (shape->origin == ORIGIN_LOG && (shape->links_inferred || !shape->link_count))
		report_note(report,
			    "%s; shape=FILE.dot takes the links and their caps from a graph that "
			    "GStreamer dumped into GST_DEBUG_DUMP_DOT_DIR.",
			    shape->link_count
				    ? "The links are inferred from the order of the records"
				    : "This log does not tell how its elements are linked");
}

static struct error *lay_out(const struct graph *graph, const char *format, struct strbuf *picture)
{
	STRBUF(dot);
	drawing_add_dot(&graph->drawing, &dot);
	return graphviz_render(strbuf_text(&dot), format, picture);
}

/* Falls back on the outline. */
static struct error *draw_svg(const struct graph *graph, struct strbuf *svg, struct report *report)
{
	AUTO(error) *err = graphviz_is_installed()
				   ? lay_out(graph, "svg", svg)
				   : error_new("Graphviz (the graphviz package) is not installed");
	if (err && err->kind == ERROR_INTERRUPTED)
		return TAKE(err);
	if (err) {
		report_warning(report, "%s, so the graph is drawn as an outline", err->message);
		drawing_add_outline_svg(&graph->drawing, svg);
	}
	return NULL;
}

struct error *pipeline_graph_add(const struct query *query, const struct view *view,
				 struct report *report)
{
	CLEANUP(graph_deinit) struct graph graph = { 0 };
	TRY(graph_init(query, view, &graph, report));
	if (!graph.drawing.count)
		return NULL;
	STRBUF(svg);
	STRBUF(outline);
	TRY(draw_svg(&graph, &svg, report));
	drawing_add_outline(&graph.drawing, &outline);
	report_drawing(report, strbuf_text(&svg), strbuf_text(&outline));
	report_note(report, "%s", LEGEND);
	add_caveats(&graph, report);
	return NULL;
}

static struct error *save(const struct query *query, const struct graph *graph, const char *path,
			  struct report *report)
{
	const char *ending = text_or(strrchr(path, '.'), "");
	if (path_is_same_file(path, query_text(query, &option_shape, "")))
		return error_new("%s is the graph that is read; name another file", path);
	STRBUF(bytes);
	bool is_source = !strcasecmp(ending, ".dot") || !strcasecmp(ending, ".gv");
	if (is_source)
		drawing_add_dot(&graph->drawing, &bytes);
	else if (!strcasecmp(ending, ".svg"))
		TRY(draw_svg(graph, &bytes, report));
	else if (strcasecmp(ending, ".png"))
		return error_new("%s: the name of a graph must end in .svg, .png or .dot", path);
	else if (graphviz_is_installed())
		TRY(lay_out(graph, "png", &bytes));
	else
		return error_new(
			"a PNG needs Graphviz (the graphviz package); .svg and .dot do not");
	TRY(output_save(path, bytes.data, bytes.length));
	report_note(report, "Wrote %s.", path);
	if (query->workspace->interactive && !is_source)
		picture_show(path);
	return NULL;
}

static struct error *run(const struct query *query, struct report *report)
{
	const struct view *view = query_first_view(query);
	CLEANUP(graph_deinit) struct graph graph = { 0 };
	TRY(graph_init(query, view, &graph, report));
	if (!graph.drawing.count)
		return error_new("%s names no elements; record it with the proctime tracer",
				 view->label);
	if (query->captures[1])
		report_heading(report, "p%d = %s", view->side + 1, view->label);
	if (query_argument(query, &option_out)) {
		const char *path;
		TRY(query_destination(query, &option_out, NULL, &path));
		TRY(save(query, &graph, path, report));
	} else {
		STRBUF(outline);
		drawing_add_outline(&graph.drawing, &outline);
		report_line(report, "%s", strbuf_text(&outline));
	}
	struct table *table = report_table(report, &schema);
	for (size_t i = 0; i < graph.drawing.shape->link_count; i++) {
		const struct pad_link *link = graph.drawing.shape->links[i];
		TABLE_ADD(table, cell_text(link->from->element->name), cell_text(link->from->name),
			  cell_text(link->to->name), cell_text(link->to_pad),
			  cell_text(link->from->caps),
			  cell_real(drawing_rate(&graph.drawing, link->from)), VIEW_CELL(view));
	}
	add_caveats(&graph, report);
	return NULL;
}

const struct command pipeline_graph_command = {
	.name = "graph",
	.summary = "draw the pipeline, with its caps, coloured by cost",
	.help = "Colours go from green, idle, to red, at least 80% busy. Queues are blue, and what\n"
		"was not measured is grey. A hollow arrow is pulled, and a dotted link was undone.\n"
		"Graphviz lays the picture out; without it, an SVG shows the outline.",
	.options = OPTIONS(&option_out, &option_shape),
	.needs = PART_BIT(PART_PIPELINE),
	.sides = ONE_SIDE,
	.run = run,
};
