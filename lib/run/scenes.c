#include "run/scenes.h"

#include "base/text.h"
#include "run/printed.h"

#include <stdio.h>

#define MAX_SCENES 200
#define FIGURES_MARK ": FPS: "

void scenes_deinit(struct scenes *scenes)
{
	readings_deinit(&scenes->fps);
	readings_deinit(&scenes->steps);
}

/* As -b takes it: "build:use-vbo=false". One that is run again gets a number. */
static char *metric_name(const struct scenes *scenes, const char *line, const char *end)
{
	const char *bracket = strchr(line, ']'), *options = bracket + 2;
	bool has_options = options < end && !text_after(options, "<default>");
	AUTO_FREE char *first =
		xasprintf(SCENE_METRIC ":%.*s%s%.*s", (int)(bracket - line - 1), line + 1,
			  has_options ? ":" : "", has_options ? (int)(end - options) : 0, options);
	char *name = xstrdup(first);
	for (int number = 2; readings_find(&scenes->fps, name); number++) {
		free(name);
		name = xasprintf("%s#%d", first, number);
	}
	return name;
}

/* glmark2 rounds its FPS up, and vkmark works its FrameTime out from the rounded FPS. */
static void read_scene(struct scenes *scenes, const char *line, const char *figures)
{
	char fps_text[32], time_text[32];
	double value, step;
	if (sscanf(figures, FIGURES_MARK "%31s FrameTime: %31s", fps_text, time_text) != 2 ||
	    !printed_number_read(scenes->is_vkmark ? fps_text : time_text, &value, &step) ||
	    value <= 0)
		return;
	double fps = scenes->is_vkmark ? value : 1000 / value;
	AUTO_FREE char *name = metric_name(scenes, line, figures);
	readings_set_for(&scenes->fps, name, NULL, fps);
	readings_set_for(&scenes->steps, name, NULL, fps * step / value);
	scenes->any_is_timed |= !strstr(name, "nframes=");
}

void scenes_read_line(struct scenes *scenes, const char *line)
{
	const char *figures = *line == '[' ? strstr(line, FIGURES_MARK) : NULL;
	if (figures && memchr(line, ']', (size_t)(figures - line)) &&
	    scenes->fps.count < MAX_SCENES)
		read_scene(scenes, line, figures);
	line += strspn(line, " ");
	scenes->is_vkmark |= text_after(line, "vkmark ") != NULL;
	const char *score =
		text_after(line, "glmark2 Score: ") ?: text_after(line, "vkmark Score: ");
	AUTO_FREE char *number = score ? xstrndup(score, strcspn(score, " ")) : NULL;
	if (number)
		scenes->has_score = text_to_double(number, &scenes->score);
}

void scenes_record(const struct scenes *scenes, struct run_record *record)
{
	if (scenes->has_score && !readings_find(&record->metrics, SUITE_SCORE_METRIC))
		printed_metric_add(record, SUITE_SCORE_METRIC, scenes->score, 1, HIGHER_IS_BETTER);
	for (size_t i = 0; i < scenes->fps.count; i++) {
		const struct named_value *fps = &scenes->fps.items[i];
		const struct named_value *step = readings_find(&scenes->steps, fps->name);
		printed_metric_add(record, fps->name, fps->value, step ? step->value : 0,
				   HIGHER_IS_BETTER);
	}
	if (scenes->any_is_timed && !record->untimed)
		record->untimed = xstrdup("each scene runs for a set time");
}
