#include "console/pipeline/bottleneck.h"

#include "base/clock.h"

#include <inttypes.h>

static bool is_appsink(const struct element *element)
{
	return element->application && element->role == ROLE_SINK;
}

void bottleneck_blame_consumers(struct inquiry *inquiry)
{
	for (size_t i = 0; i < inquiry->loads->count; i++) {
		const struct load *load = &inquiry->loads->items[i];
		if (!is_appsink(load->element))
			continue;
		struct consumption use = consumption_of(load);
		if (!use.falls_behind)
			continue;
		STRBUF(reason);
		strbuf_addf(&reason, "it takes a buffer every %s, and one arrives every %s",
			    TIME_TEXT(use.take_interval_ns), TIME_TEXT(use.offer_interval_ns));
		if (!load->drops[DROP_FULL])
			strbuf_addf(&reason, ", so the backlog has grown to %" PRId64 " buffers",
				    use.left);
		bottleneck_blame(inquiry, load,
				 (struct charge){ "application", strbuf_text(&reason),
						  use.take_interval_ns, use.offer_interval_ns });
	}
}

static bool feeds_a_bottleneck(const struct inquiry *inquiry, const struct element *source)
{
	AUTO_FREE bool *after = elements_reached(inquiry->view->pipeline, source, true, false);
	for (size_t i = 0; i < inquiry->loads->count; i++) {
		if (after[i] && inquiry->blamed[i])
			return true;
	}
	return false;
}

void bottleneck_blame_sources(struct inquiry *inquiry)
{
	for (size_t i = 0; i < inquiry->loads->count; i++) {
		const struct load *load = &inquiry->loads->items[i];
		const struct element *source = load->element;
		const struct pad *pad = source_falls_short(inquiry->view, load);
		if (!pad || feeds_a_bottleneck(inquiry, source))
			continue;
		double rate = pad_traffic(pad, inquiry->view->window).buffers_per_s;
		AUTO_FREE char *reason = xasprintf(
			"%s delivers %s frames a second where the caps say %s, and nothing holds it up",
			source->receives && !source->application ? "its sender" : "it",
			quantity_text(rate, UNIT_NUMBER).text,
			quantity_text(pad->frames_per_s, UNIT_NUMBER).text);
		bottleneck_blame(inquiry, load,
				 (struct charge){ source->application ? "application" : "source",
						  reason, NS_PER_S / rate,
						  NS_PER_S / pad->frames_per_s });
	}
}

static void note_appsink(const struct inquiry *inquiry, const struct load *load)
{
	const struct element *sink = load->element;
	if (inquiry->blamed[sink->index] || load->buffers_in <= 0)
		return;
	if (sink->takes_unseen)
		report_finding(inquiry->report,
			       "Whether the application behind %s keeps up cannot be told: %s.",
			       sink->name, why_takes_are_unseen(inquiry->view->pipeline));
	else if (!sink->taken.count && sink->pad_count &&
		 sink->pads[0]->levels[LEVEL_BUFFERS].count)
		report_finding(inquiry->report,
			       "The application took none of the %" PRId64 " buffers from %s.",
			       load->buffers_in, sink->name);
}

void bottleneck_note_ends(const struct inquiry *inquiry)
{
	for (size_t i = 0; i < inquiry->loads->count; i++) {
		const struct load *load = &inquiry->loads->items[i];
		const char *name = load->element->name;
		int64_t sent = sum_add(load->lost_packets, MAX(load->buffers_out, 0));
		if (load->lost_packets)
			report_finding(
				inquiry->report,
				"%" PRId64 " of %" PRId64 " RTP packets (%s) were lost before they "
				"reached %s.",
				load->lost_packets, sent,
				PERCENT_TEXT(100.0 * (double)load->lost_packets / (double)sent),
				name);
		if (load->drops[DROP_UNUSABLE])
			report_note(inquiry->report,
				    "%s dropped %" PRId64
				    " buffers that it could not use; they were in time.",
				    name, load->drops[DROP_UNUSABLE]);
		if (load->drops[DROP_UNKNOWN])
			report_finding(
				inquiry->report,
				"%s dropped %" PRId64
				" buffers. Whether they were late, or packets "
				"were lost, cannot be told: the plugin that wrote this file did not "
				"record it, so record again.",
				name, load->drops[DROP_UNKNOWN]);
		if (is_appsink(load->element))
			note_appsink(inquiry, load);
	}
}
