/* The sections of a page that are about spans: what the other commands say, around a timeline. */
#include "console/spans/commands.h"

#define MAX_LINES 12

static void plot_counters(const struct view *view, struct report *section)
{
	const struct span_trace *trace = view->spans;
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

/* Its charts zoom together. */
static struct error *add_timelines(const struct query *query, struct page *page,
				   bool *all_have_chains)
{
	AUTO(report) *section = report_create();
	FOR_EACH_VIEW(view, &query->views) {
		CHAINS(chains);
		TRY(query_chains(query, view, &chains));
		report_span_timeline(query, view, &chains, section);
		SAMPLE_PLOT(samples, "end-to-end latency");
		snprintf(samples.subject, sizeof(samples.subject), "%s", view->label);
		add_latency_samples(query, NULL, view, &chains, &samples);
		sample_plot_add(&samples, PLOT_TIME, section);
		if (view->spans->sample_count)
			plot_counters(view, section);
		*all_have_chains &= chains.count != 0;
	}
	page_add_section(page, "Timeline", section);
	return NULL;
}

static struct error *add_latency(const struct query *query, struct page *page)
{
	AUTO(report) *section = report_create();
	AUTO(report) *path = report_create();
	TRY(chain_latency_command.run(query, section));
	TRY(critical_path_command.run(query, path));
	report_take(section, path, ITEMS_ALL & ~ITEM_BIT(ITEM_WARNING));
	report_take(page->lead, section, ITEM_BIT(ITEM_FINDING));
	page_add_section(page, "Latency", section);
	return NULL;
}

static struct error *add_sections(const struct query *query, struct page *page)
{
	const struct view *first = query_first_view(query), *last = query_last_view(query);
	bool has_chains = true;
	TRY(add_timelines(query, page, &has_chains));
	if (has_chains)
		TRY(add_latency(query, page));
	AUTO_FREE char *busiest = first == last ? describe_busiest(first) : NULL;
	if (busiest)
		report_finding(page->lead, "In %s, %s.", first->label, busiest);
	TRY(page_add_command(page, "Spans", &show_spans_command, query));
	if (first->spans->calculators && last->spans->calculators)
		TRY(page_add_command(page, "Calculators", &show_calculators_command, query));
	return NULL;
}

const struct contribution spans_page = {
	.sections = add_sections,
	.options = OPTIONS(&option_last),
	.help = "The timeline, latencies, spans and counters. In a long trace, short spans are\n"
		"drawn together; after a range, the page has them one by one.",
};
