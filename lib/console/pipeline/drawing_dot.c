#include "console/pipeline/drawing.h"

#include "report/cell.h"
#include "report/graphviz.h"

#define MAX_NAME_WIDTH 40
#define MAX_TOOLTIP_WIDTH 400
#define ELEMENTS_ACROSS_A_PAGE 6
#define MUTED "#5b6472"
#define SMALL_LINE(color) "<tr><td><font point-size=\"9\" color=\"" color "\">"
#define LINE_END "</font></td></tr>"

static void add_short(struct strbuf *dot, const char *text, size_t width)
{
	STRBUF(shown);
	strbuf_adds(&shown, text_or(text, " "));
	readable_shorten(&shown, width);
	graphviz_add_text(dot, strbuf_text(&shown));
}

static void add_node(const struct pipeline_drawing *drawing, const struct element *element,
		     struct strbuf *dot)
{
	strbuf_addf(dot, "\te%zu [fillcolor=\"%s\", tooltip=\"", element->index,
		    drawing_fill(drawing, element));
	add_short(dot, element->name, MAX_TOOLTIP_WIDTH);
	strbuf_adds(dot, "\", label=<<table border=\"0\" cellspacing=\"0\" cellpadding=\"1\">"
			 "<tr><td><b>");
	add_short(dot, element->name, MAX_NAME_WIDTH);
	strbuf_adds(dot, "</b></td></tr>");
	const char *number = element->factory ? text_after(element->name, element->factory) : "";
	if (!number || number[strspn(number, "-0123456789")]) {
		strbuf_adds(dot, SMALL_LINE(MUTED));
		add_short(dot, element->factory, MAX_NAME_WIDTH);
		strbuf_adds(dot, LINE_END);
	}
	STRBUF(cost);
	drawing_add_cost(drawing, element, ", ", &cost);
	if (cost.length)
		strbuf_addf(dot, SMALL_LINE("black") "%s" LINE_END, cost.data);
	if (drawing_blames(drawing, element))
		strbuf_adds(dot,
			    SMALL_LINE("#991b1b") "<b>bottleneck</b>" LINE_END
						  "</table>>, color=\"#b91c1c\", penwidth=2.5];\n");
	else
		strbuf_adds(dot, "</table>>];\n");
}

/* A pipeline that is alone needs no frame. */
static void add_members(const struct pipeline_drawing *drawing, const struct element *bin,
			struct strbuf *dot)
{
	const struct pipeline *shape = drawing->shape;
	size_t siblings = 0;
	for (const struct element **element = drawing->order; *element; element++) {
		if ((*element)->bin == bin)
			add_node(drawing, *element, dot);
	}
	for (size_t i = 0; i < shape->element_count; i++)
		siblings += shape->elements[i]->bin == bin;
	for (size_t i = 0; i < shape->element_count; i++) {
		const struct element *inner = shape->elements[i];
		if (inner->bin != bin || inner->role != ROLE_BIN)
			continue;
		bool framed = bin || siblings > 1;
		if (framed) {
			strbuf_addf(dot, "\tsubgraph cluster_%zu {\n\tlabel=\"", inner->index);
			add_short(dot, inner->name, MAX_NAME_WIDTH);
			strbuf_adds(dot,
				    "\"; tooltip=\" \"; labeljust=l; style=\"rounded,dashed\"; "
				    "color=\"#9ca3af\";\n");
		}
		add_members(drawing, inner, dot);
		strbuf_adds(dot, framed ? "\t}\n" : "");
	}
}

static bool changes_rate(const struct pipeline_drawing *drawing, const struct pad *pad)
{
	if (pad->element->input_count != 1)
		return true;
	double before = drawing_rate(drawing, pad->element->inputs[0]->from);
	return !(fabs(drawing_rate(drawing, pad) - before) < before / 10);
}

/* Labels say only what changes along the way, and a tooltip has the rest. */
static void add_edge(const struct pipeline_drawing *drawing, const struct pad_link *link,
		     struct strbuf *dot)
{
	const struct pad *pad = link->from;
	STRBUF(label);
	pad_add_new_caps(pad, "\n", &label);
	double rate = drawing_rate(drawing, pad);
	if (!isnan(rate) && (changes_rate(drawing, pad) || link->to->role == ROLE_SINK))
		strbuf_addf(&label, "\n%.*f/s", rate < 100, rate);
	STRLIST(lines);
	strlist_split(&lines, strbuf_text(&label), "\n");
	strbuf_addf(dot, "\te%zu -> e%zu [label=\"", pad->element->index, link->to->index);
	for (size_t i = 0; i < lines.count; i++) {
		strbuf_adds(dot, "&#160;&#160;");
		graphviz_add_text(dot, lines.items[i]);
		strbuf_adds(dot, " \\l");
	}
	AUTO_FREE char *about =
		xasprintf("%s to %s%s%s%s%s", pad->label, link->to->name, link->to_pad ? ":" : "",
			  text_or(link->to_pad, ""), pad->caps ? ": " : "", text_or(pad->caps, ""));
	for (int i = 0; i < 2; i++) {
		strbuf_adds(dot, i ? "\", labeltooltip=\"" : "\", tooltip=\"");
		add_short(dot, about, MAX_TOOLTIP_WIDTH);
	}
	strbuf_addf(dot, "\"%s%s];\n", pad->pulled ? ", arrowhead=empty" : "",
		    link != pad->link ? ", style=dotted" : "");
}

/* A page scrolls down, so the longer side of the graph should run that way. */
static bool flows_across(const struct pipeline_drawing *drawing)
{
	AUTO_FREE size_t *ranks = xcalloc(drawing->shape->element_count + 1, sizeof(*ranks));
	AUTO_FREE size_t *sizes = xcalloc(drawing->count + 1, sizeof(*sizes));
	size_t length = 0, breadth = 0;
	for (const struct element **element = drawing->order; *element; element++) {
		size_t rank = 0;
		for (size_t i = 0; i < (*element)->input_count; i++)
			rank = MAX(rank, ranks[(*element)->inputs[i]->from->element->index]);
		ranks[(*element)->index] = rank + 1;
		length = MAX(length, rank + 1);
		sizes[rank]++;
		breadth = MAX(breadth, sizes[rank]);
	}
	return length <= MAX(breadth, ELEMENTS_ACROSS_A_PAGE);
}

void drawing_add_dot(const struct pipeline_drawing *drawing, struct strbuf *dot)
{
	strbuf_addf(dot,
		    "digraph boardprof {\n"
		    "\trankdir=%s; nodesep=0.2; ranksep=0.2; pad=0.15; tooltip=\" \";\n"
		    "\tfontname=Helvetica; fontsize=10; fontcolor=\"" MUTED "\";\n"
		    "\tnode [shape=box, style=\"filled,rounded\", color=\"#9ca3af\", height=0.35, "
		    "margin=\"0.1,0.03\", fontname=Helvetica, fontsize=11];\n"
		    "\tedge [color=\"#6b7280\", arrowsize=0.6, fontname=Helvetica, fontsize=9, "
		    "fontcolor=\"" MUTED "\"];\n",
		    flows_across(drawing) ? "LR" : "TB");
	add_members(drawing, NULL, dot);
	for (size_t i = 0; i < drawing->shape->link_count; i++) {
		const struct pad_link *link = drawing->shape->links[i];
		if (link->from->element->role != ROLE_BIN && link->to->role != ROLE_BIN)
			add_edge(drawing, link, dot);
	}
	strbuf_adds(dot, "}\n");
}
