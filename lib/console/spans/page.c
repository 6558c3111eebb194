/* The page: what the other commands say, around a timeline. */
#include "console/spans/commands.h"

#include "console/page.h"
#include "report/compose.h"

#define MAX_LINES 12

struct span_page {
	const struct query *query;
	const struct span_company *company;
	struct span_sides sides;
	struct report *lead, *body;
};

/* Findings go to the top of the page. */
static void add_section(struct span_page *page, const char *heading, struct report *section)
{
	report_take(page->lead, section, ITEM_BIT(ITEM_FINDING));
	page_add_section(page->body, heading, section);
}

static struct error *add_command(struct span_page *page, const char *heading,
				 const struct command *command)
{
	AUTO(report) *section = report_create();
	TRY(command->run(page->query, section));
	add_section(page, heading, section);
	return NULL;
}

static void add_busiest(const struct span_view *view, struct report *lead)
{
	AUTO_FREE char *busiest = describe_busiest(view);
	if (busiest)
		report_finding(lead, "In %s, %s.", view->label, busiest);
}

static struct error *plot_latency(const struct span_page *page, size_t index,
				  const struct chains *chains, struct report *section)
{
	const struct span_view *view = &page->sides.views[index];
	SAMPLE_PLOT(samples, "end-to-end latency");
	samples.subject = view->label;
	TRY(add_latency_samples(page->query, page->sides.sides[index], NULL, view, chains,
				&samples));
	sample_plot_add(&samples, PLOT_TIME, section);
	return NULL;
}

static void plot_counters(const struct span_view *view, struct report *section)
{
	const struct span_trace *trace = view->trace;
	const struct counter_sample *samples = trace->samples.data;
	AUTO_FREE char *title = xasprintf("Counters in %s", view->label);
	struct plot *plot = report_plot(section, title, span_time_axis,
					(struct plot_axis){ NULL, UNIT_NUMBER });
	for (size_t i = 0; i < MIN(trace->counter_count, MAX_LINES); i++) {
		AUTO_FREE char *label = counter_label(&trace->counters[i]);
		plot_add_series(plot, label, MARK_STEP, COLOR_AUTO);
	}
	for (size_t i = 0; i < trace->sample_count; i++) {
		if (samples[i].counter < plot->series_count &&
		    window_has(view->window, samples[i].time_ns))
			plot_add_point(plot->series[samples[i].counter],
				       (double)(samples[i].time_ns - view->window.origin_ns),
				       samples[i].value);
	}
	if (trace->counter_count > MAX_LINES)
		report_note(section, "Only the first %d counters are drawn.", MAX_LINES);
}

struct contents {
	size_t with_chains, with_calculators, with_counters, joined;
};

static struct error *add_timelines(struct span_page *page, struct contents *contents)
{
	AUTO(report) *section = report_create();
	for (size_t i = 0; i < page->sides.count; i++) {
		const struct span_view *view = &page->sides.views[i];
		int side = page->sides.sides[i];
		bool joins = page->company && page->company->joins(page->query, side, section);
		report_span_timeline(page->query, side, view, joins ? page->company : NULL,
				     section);
		CHAINS(chains);
		TRY(query_chains(page->query, view, &chains));
		TRY(plot_latency(page, i, &chains, section));
		if (view->trace->sample_count)
			plot_counters(view, section);
		contents->with_chains += chains.count != 0;
		contents->with_calculators += view->trace->calculators != NULL;
		contents->with_counters += view->trace->sample_count != 0;
		contents->joined += joins;
	}
	add_section(page, "Timeline", section);
	return NULL;
}

static struct error *add_latency(struct span_page *page, bool joined)
{
	AUTO(report) *section = report_create();
	TRY(chain_latency_command.run(page->query, section));
	AUTO(report) *path = report_create();
	TRY(run_critical_path(page->query, joined ? page->company : NULL, path));
	report_take(section, path, ITEMS_ALL & ~ITEM_BIT(ITEM_WARNING));
	add_section(page, "Latency", section);
	return NULL;
}

static struct error *add_difference(struct span_page *page)
{
	AUTO(report) *section = report_create();
	AUTO(error) *err = spans_explain_command.run(page->query, section);
	if (err && err->kind != ERROR_FAILURE)
		return TAKE(err);
	if (err)
		report_note(section, "%s.", err->message);
	report_take(page->lead, section, ITEM_BIT(ITEM_FINDING));
	page_add_difference(page->body, section);
	return NULL;
}

static struct error *add_sections(struct span_page *page)
{
	size_t count = page->sides.count;
	struct contents contents = { 0 };
	if (count == 2)
		TRY(add_difference(page));
	TRY(add_timelines(page, &contents));
	if (contents.with_chains == count)
		TRY(add_latency(page, contents.joined));
	if (count == 1)
		add_busiest(page->sides.views, page->lead);
	TRY(add_command(page, "Spans", &show_spans_command));
	if (page->company && contents.joined == count)
		TRY(add_command(page, "Scheduling", page->company->section));
	if (contents.with_calculators == count)
		TRY(add_command(page, "Calculators", &show_calculators_command));
	if (contents.with_counters)
		TRY(add_command(page, "Counters", &show_counters_command));
	return add_command(page, "Trace", &spans_prof_command);
}

struct error *run_spans_report(const struct query *query, const struct span_company *company,
			       struct report *report)
{
	AUTO(report) *lead = report_create();
	AUTO(report) *body = report_create();
	struct span_page page = { query, company, .lead = lead, .body = body };
	TRY(query_span_sides(query, &page.sides));
	TRY(add_sections(&page));
	page_set_title(lead, query, "A trace of spans", NULL);
	page_add_warnings(lead, query);
	report_take(lead, body, ITEMS_ALL);
	return query_save_page(query, lead, report);
}

static struct error *run(const struct query *query, struct report *report)
{
	return run_spans_report(query, NULL, report);
}

const struct command spans_report_command = {
	.name = "report",
	.summary = "write a page that can be attached to a bug",
	.help = "One self-contained file under 2 MB: the timeline, latencies, spans and counters.\n"
		"Covers both traces unless one is named. In a long trace, short spans are drawn\n"
		"together; after a range, the page has them one by one.",
	.options = OPTIONS(&option_page, &option_last, &option_p1, &option_p2),
	.captures = 1,
	.run = run,
};
