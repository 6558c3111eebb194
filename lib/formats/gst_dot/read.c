/*
 * Reads the graphs that GStreamer dumps into GST_DEBUG_DUMP_DOT_DIR. It writes one statement on a
 * line: a cluster for each element, a node for each pad, and an edge for each link. A ghost pad and
 * its proxy are two nodes of the bin, joined by an edge, so a link may take several edges.
 */
#include "formats/format.h"

#include "io/input_lines.h"
#include "model/understood.h"

#include <inttypes.h>

#define MAX_DEPTH 128

struct dot_node {
	struct element *element;
	const char *name, *caps;
	uint32_t next; /* a node's id plus one, or 0 */
};

struct dot_parser {
	struct pipeline *pipeline;
	struct names ids;
	struct dot_node *nodes;
	size_t node_count;
	struct element *open[MAX_DEPTH + 1]; /* the innermost element of each open cluster */
	size_t depth;
	bool wants_label;
	uint64_t odd_lines, first_odd_line;
};

static void parser_deinit(struct dot_parser *parser)
{
	names_deinit(&parser->ids);
	free(parser->nodes);
	pipeline_destroy(parser->pipeline);
}

static bool sniff(const char *head, size_t length)
{
	(void)length;
	return text_after(head, "digraph pipeline {") && strstr(head, "label=\"<");
}

static uint32_t node_id(struct dot_parser *parser, const char *text)
{
	uint32_t id = names_intern(&parser->ids, text, strcspn(text, " ;"));
	if (id == parser->node_count)
		ARRAY_PUSH(parser->nodes, parser->node_count)->next = 0;
	return id;
}

/* The lines of the label that follows @key in @text, without their indents. */
static void split_label(const char *text, const char *key, struct strlist *lines)
{
	const char *at = strstr(text, key);
	STRBUF(plain);
	for (at = at ? at + strlen(key) : ""; *at && *at != '"'; at++) {
		bool escaped = at[0] == '\\' && at[1];
		at += escaped;
		if (escaped && (*at == 'n' || *at == 'l'))
			strbuf_addc(&plain, '\n');
		else if (*at != ' ' || (plain.length && plain.data[plain.length - 1] != '\n'))
			strbuf_addc(&plain, *at);
	}
	strlist_split(lines, strbuf_text(&plain), "\n");
}

/* From "video/x-raw", "width: 320", ... */
static const char *read_caps(struct dot_parser *parser, const char *edge)
{
	STRLIST(lines);
	split_label(edge, strstr(edge, "taillabel=\"") ? "taillabel=\"" : "[label=\"", &lines);
	STRBUF(caps);
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.items[i], *colon = i ? strstr(line, ": ") : NULL;
		if (colon)
			strbuf_addf(&caps, ", %.*s=%s", (int)(colon - line), line, colon + 2);
		else
			strbuf_addf(&caps, "%s%s", i ? "; " : "", line);
	}
	return caps.length ? arena_strdup(&parser->pipeline->arena, caps.data) : NULL;
}

static void read_element(struct dot_parser *parser, const char *text)
{
	STRLIST(lines);
	split_label(text, "label=\"", &lines);
	parser->wants_label = false;
	if (lines.count < 2)
		return;
	struct element *element = pipeline_add_element(parser->pipeline, lines.items[1]);
	element->factory = arena_strdup(&parser->pipeline->arena, lines.items[0]);
	element->role = strstr(element->factory, "Queue") ? ROLE_QUEUE : ROLE_OTHER;
	element_set_bin(element, parser->open[parser->depth]);
	if (element->bin)
		element->bin->role = ROLE_BIN;
	parser->open[parser->depth] = element;
}

static void read_statement(struct dot_parser *parser, const char *text)
{
	const char *rest = text + strcspn(text, " "), *target = text_after(rest, " -> ");
	if (target && !strstr(target, "style=\"invis\"")) {
		uint32_t from = node_id(parser, text), to = node_id(parser, target);
		parser->nodes[from].next = to + 1;
		parser->nodes[from].caps = read_caps(parser, target);
	} else if (text_after(rest, " [color=") && parser->open[parser->depth]) {
		STRLIST(lines);
		split_label(rest, " label=\"", &lines);
		uint32_t id = node_id(parser, text);
		parser->nodes[id].element = parser->open[parser->depth];
		parser->nodes[id].name =
			arena_strdup(&parser->pipeline->arena, lines.count ? lines.items[0] : "");
	}
}

/* Whether it is a node, an edge, an attribute, or a part of the graph's head or legend. */
static bool is_statement(const char *text)
{
	return !*text || strchr(text, '=') || strstr(text, " -> ") || strpbrk(text, "[]{");
}

static struct error *read_line(struct dot_parser *parser, const char *text, uint64_t number)
{
	text += strspn(text, " \t");
	if (text_after(text, "subgraph ")) {
		if (++parser->depth > MAX_DEPTH)
			return error_new("bins are nested more than %d deep", MAX_DEPTH);
		parser->open[parser->depth] = parser->open[parser->depth - 1];
		parser->wants_label = true;
	} else if (*text == '}') {
		parser->pipeline->complete = !parser->depth;
		parser->depth -= parser->depth > 0;
	} else if (parser->wants_label && text_after(text, "label=\"")) {
		read_element(parser, text);
	} else if (is_statement(text)) {
		read_statement(parser, text);
	} else if (!parser->odd_lines++) {
		parser->first_odd_line = number;
	}
	if (parser->node_count + parser->pipeline->element_count > PIPELINE_MAX_OBJECTS)
		return error_new("more than %d elements and pads", PIPELINE_MAX_OBJECTS);
	return NULL;
}

static bool is_real(const struct dot_node *node)
{
	return node->element && node->element->role != ROLE_BIN;
}

static void add_link(struct dot_parser *parser, const struct dot_node *from)
{
	const struct dot_node *to = &parser->nodes[from->next - 1];
	for (int hops = 0; !is_real(to) && to->next && hops < 4 * MAX_DEPTH; hops++)
		to = &parser->nodes[to->next - 1];
	if (!is_real(to))
		return;
	struct pad *pad = pipeline_add_pad(parser->pipeline, from->name);
	pad->is_src = true;
	pad->caps = from->caps;
	element_adopt(from->element, pad);
	pipeline_link(parser->pipeline, pad, to->element, to->name, 0);
}

static struct error *read_graph(struct capture_files *files, struct parts *parts)
{
	struct input *input = files->input;
	CLEANUP(parser_deinit) struct dot_parser parser = { pipeline_create(ORIGIN_DOT) };
	AUTO(line_reader) *lines = line_reader_create(input);
	struct line line;
	for (;;) {
		TRY(line_reader_next(lines, &line));
		if (!line.text)
			break;
		TRY(error_prefix(read_line(&parser, line.text, line.number), "%s:%" PRIu64,
				 input_name(input), line.number));
	}
	TRY(require_mostly_understood(input_name(input), line.number - parser.odd_lines,
				      parser.odd_lines, "lines", "the first is line %" PRIu64,
				      parser.first_odd_line));
	if (parser.odd_lines)
		strlist_addf(&parser.pipeline->warnings,
			     "left out lines that are not understood: %" PRIu64
			     ", from line %" PRIu64,
			     parser.odd_lines, parser.first_odd_line);
	for (size_t i = 0; i < parser.node_count; i++) {
		if (is_real(&parser.nodes[i]) && parser.nodes[i].next)
			add_link(&parser, &parser.nodes[i]);
	}
	if (!parser.pipeline->complete)
		strlist_add(&parser.pipeline->warnings, "it is cut short");
	pipeline_finish(parser.pipeline);
	parts_take_pipeline(parts, TAKE(parser.pipeline), input_name(input));
	return NULL;
}

const struct format gst_dot_format = { PART_PIPELINE, sniff, read_graph };
