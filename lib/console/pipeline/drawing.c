#include "console/pipeline/drawing.h"

#include "measures/pipeline/flow.h"
#include "report/columns.h"
#include "report/render.h"

#define MAX_CAPS_VALUE 40
#define MAX_INDENT 20
#define ROW_HEIGHT 24
#define COLUMN_WIDTH 7.3

struct pipeline_drawing drawing_of(const struct pipeline *shape, const struct view *view,
				   const struct loads *loads, const struct element *bottleneck)
{
	struct pipeline_drawing drawing = {
		shape, view, xcalloc(shape->element_count + 1, sizeof(*drawing.loads)), bottleneck,
		elements_in_flow_order(shape)
	};
	CLEANUP(names_deinit) struct names names = { 0 };
	AUTO_FREE const struct load **by_name = xcalloc(loads->count + 1, sizeof(*by_name));
	for (size_t i = 0; i < loads->count; i++) {
		const char *name = loads->items[i].element->name;
		by_name[names_intern(&names, name, strlen(name))] = &loads->items[i];
	}
	for (size_t i = 0; i < shape->element_count; i++) {
		const struct element *element = drawing.order[i];
		uint32_t id;
		if (element->role == ROLE_BIN)
			continue;
		drawing.order[drawing.count++] = element;
		if (names_find(&names, element->name, strlen(element->name), &id)) {
			drawing.loads[element->index] = by_name[id];
			drawing.matched++;
		}
	}
	drawing.order[drawing.count] = NULL;
	return drawing;
}

void drawing_deinit(struct pipeline_drawing *drawing)
{
	free(drawing->loads);
	free(drawing->order);
}

bool drawing_blames(const struct pipeline_drawing *drawing, const struct element *element)
{
	const struct load *load = drawing->loads[element->index];
	return load && load->element == drawing->bottleneck;
}

const char *drawing_fill(const struct pipeline_drawing *drawing, const struct element *element)
{
	static const struct {
		double from_pct;
		const char *color;
	} heat[] = {
		{ 80, "#fca5a5" }, { 50, "#fdba74" }, { 20, "#fde68a" },
		{ 5, "#fef9c3" },  { 0, "#ecfdf5" },
	};
	const struct load *load = drawing->loads[element->index];
	if (element->role == ROLE_QUEUE)
		return "#dbeafe";
	for (size_t i = 0; load && i < ARRAY_SIZE(heat); i++) {
		if (load->busy_pct >= heat[i].from_pct)
			return heat[i].color;
	}
	return "#f3f4f6";
}

static void add_queue_state(const struct element *queue, const struct view *view,
			    const char *separator, struct strbuf *text)
{
	int64_t wait_ns = NOT_SET;
	double full_pct = NAN;
	for (size_t i = 0; i < queue->pad_count; i++) {
		struct figures wait = series_figures(&queue->pads[i]->held, view->window);
		wait_ns = wait.samples ? MAX(wait_ns, wait.p50) : wait_ns;
		full_pct = fmax(full_pct, pad_fill(queue->pads[i], view).full_pct);
	}
	if (wait_ns != NOT_SET)
		strbuf_addf(text, "median wait %s", TIME_TEXT(wait_ns));
	if (full_pct >= 5)
		strbuf_addf(text, "%s%s full", wait_ns != NOT_SET ? separator : "",
			    PERCENT_TEXT(full_pct));
}

void drawing_add_cost(const struct pipeline_drawing *drawing, const struct element *element,
		      const char *separator, struct strbuf *text)
{
	const struct load *load = drawing->loads[element->index];
	size_t before = text->length;
	if (!load)
		return;
	if (load->element->role == ROLE_QUEUE)
		add_queue_state(load->element, drawing->view, separator, text);
	else if (!isnan(load->busy_pct))
		strbuf_addf(text, "mean %s%s%s busy",
			    TIME_TEXT((double)load->wall_ns / (double)load->calls.count), separator,
			    PERCENT_TEXT(load->busy_pct));
	int64_t dropped = load_drops(load);
	if (dropped)
		strbuf_addf(text, "%s%lld dropped", text->length > before ? separator : "",
			    (long long)dropped);
}

double drawing_rate(const struct pipeline_drawing *drawing, const struct pad *pad)
{
	const struct load *load = drawing->loads[pad->element->index];
	const struct pad *measured = load ? element_find_pad(load->element, pad->name) : NULL;
	return measured ? pad_traffic(measured, drawing->view->window).buffers_per_s : NAN;
}

/* Adds @before and the value of a field, without its type, if the caps have that field. */
static void add_caps_field(const char *caps, const char *key, const char *before,
			   struct strbuf *text)
{
	AUTO_FREE char *field = xasprintf(", %s=", key);
	const char *value = strstr(caps, field);
	if (!value)
		return;
	value += strlen(field);
	if (*value == '(' && strchr(value, ')'))
		value = strchr(value, ')') + 1;
	strbuf_addf(text, "%s%.*s", before, (int)MIN(strcspn(value, ",;"), MAX_CAPS_VALUE), value);
}

static void add_short_caps(const char *caps, const char *separator, struct strbuf *text)
{
	static const char *const fields[][2] = {
		{ "format", " " },    { "encoding-name", " " }, { "width", " " },
		{ "height", "x" },    { "framerate", " " },	{ "rate", " " },
		{ "channels", " x" },
	};
	STRBUF(details);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		add_caps_field(caps, fields[i][0], fields[i][1], &details);
	strbuf_addf(text, "%.*s", (int)MIN(strcspn(caps, ",;"), MAX_CAPS_VALUE), caps);
	if (details.length)
		strbuf_addf(text, "%s%s", separator, details.data + (details.data[0] == ' '));
}

void pad_add_new_caps(const struct pad *pad, const char *separator, struct strbuf *text)
{
	if (!pad->caps)
		return;
	STRBUF(ours);
	STRBUF(before);
	add_short_caps(pad->caps, separator, &ours);
	if (pad->element->input_count == 1 && pad->element->inputs[0]->from->caps)
		add_short_caps(pad->element->inputs[0]->from->caps, separator, &before);
	if (strcmp(strbuf_text(&ours), strbuf_text(&before)))
		strbuf_adds(text, strbuf_text(&ours));
}

static size_t count_outputs(const struct element *element, const struct pad **first)
{
	size_t count = 0;
	for (size_t i = element->pad_count; i--;) {
		if (element->pads[i]->link) {
			*first = element->pads[i];
			count++;
		}
	}
	return count;
}

static void add_outline_line(const struct pipeline_drawing *drawing, const struct element *element,
			     struct strbuf *line)
{
	strbuf_adds(line, element->name);
	if (element->factory)
		strbuf_addf(line, " (%s)", element->factory);
	for (size_t i = 0; element->input_count > 1 && i < element->input_count; i++)
		strbuf_addf(line, "%s%s", i ? ", " : " from ", element->inputs[i]->from->label);
	STRBUF(part);
	drawing_add_cost(drawing, element, ", ", &part);
	if (part.length)
		strbuf_addf(line, ": %s", part.data);
	strbuf_truncate(&part, 0);
	const struct pad *output;
	if (count_outputs(element, &output))
		pad_add_new_caps(output, " ", &part);
	if (part.length)
		strbuf_addf(line, "  [%s]", part.data);
	if (drawing_blames(drawing, element))
		strbuf_adds(line, "  <-- bottleneck");
}

/* A line for each of the drawing's elements. "+" begins a branch, and "!" continues it. */
static void find_outline(const struct pipeline_drawing *drawing, struct strlist *lines)
{
	AUTO_FREE int *indents = xcalloc(drawing->shape->element_count + 1, sizeof(*indents));
	for (const struct element **element = drawing->order; *element; element++) {
		const struct pad *output;
		const struct element *feeder =
			(*element)->input_count == 1 ? (*element)->inputs[0]->from->element : NULL;
		bool branches = feeder && count_outputs(feeder, &output) > 1;
		int indent = feeder ? MIN(indents[feeder->index] + branches, MAX_INDENT) : 0;
		indents[(*element)->index] = indent;
		STRBUF(line);
		strbuf_addf(&line, "%*s%s", 4 * indent, "",
			    branches		      ? "+ "
			    : (*element)->input_count ? "! "
						      : "");
		add_outline_line(drawing, *element, &line);
		strlist_add(lines, strbuf_text(&line));
	}
}

void drawing_add_outline(const struct pipeline_drawing *drawing, struct strbuf *text)
{
	STRLIST(lines);
	find_outline(drawing, &lines);
	for (size_t i = 0; i < lines.count; i++)
		strbuf_addf(text, "%s%s", i ? "\n" : "", lines.items[i]);
}

void drawing_add_outline_svg(const struct pipeline_drawing *drawing, struct strbuf *svg)
{
	STRLIST(lines);
	find_outline(drawing, &lines);
	size_t columns = 0;
	for (size_t i = 0; i < lines.count; i++)
		columns = MAX(columns, readable_width(lines.items[i]));
	long width = lround(COLUMN_WIDTH * (double)(columns + 2));
	size_t height = ROW_HEIGHT * lines.count;
	strbuf_addf(
		svg,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"graph\" width=\"%ld\" height=\"%zu\" "
		"viewBox=\"0 0 %ld %zu\" font-family=\"monospace\" font-size=\"12\">\n",
		width, height, width, height);
	for (size_t i = 0; i < lines.count; i++) {
		strbuf_addf(svg,
			    "<rect y=\"%zu\" width=\"%ld\" height=\"%d\" fill=\"%s\"/>"
			    "<text x=\"7\" y=\"%zu\" xml:space=\"preserve\">",
			    i * ROW_HEIGHT, width, ROW_HEIGHT - 1,
			    drawing_fill(drawing, drawing->order[i]), i * ROW_HEIGHT + 16);
		markup_add_text(svg, lines.items[i]);
		strbuf_adds(svg, "</text>\n");
	}
	strbuf_adds(svg, "</svg>\n");
}
