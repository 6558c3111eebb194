/* A plot over time for each tracer. Each shows the few series that matter most, and says so. */
#pragma once

#include "measures/pipeline/loads.h"
#include "report/report.h"

enum chart_group {
	CHARTS_ELEMENTS,
	CHARTS_LATENCY,
	CHARTS_QUEUES,
	CHARTS_PADS,
	CHARTS_MACHINE,
	CHARTS_DETECTIONS,
};

/* Adds nothing for what was not recorded. */
MUST_CHECK struct error *pipeline_charts_add(const struct view *view, enum chart_group group,
					     struct report *report);
