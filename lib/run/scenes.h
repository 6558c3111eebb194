/*
 * The output of glmark2 and vkmark: a line for each scene, and a score, which is the mean of the
 * scenes' FPS.
 *
 *     [build] use-vbo=false: FPS: 230 FrameTime: 4.357 ms
 *                                       glmark2 Score: 1014
 */
#pragma once

#include "results/manifest.h"

struct scenes {
	struct readings fps, steps; /* by the name of the metric */
	bool is_vkmark, has_score, any_is_timed;
	double score;
};

void scenes_deinit(struct scenes *scenes);
void scenes_read_line(struct scenes *scenes, const char *line);

/* Adds the metrics, if there are any. A score that the record has already stays. */
void scenes_record(const struct scenes *scenes, struct run_record *record);
