#include "model/frame_log.h"

#include "base/mem.h"

#define MAX_NS (INT64_MAX / 2)

struct frame_log *frame_log_create(const char *source)
{
	struct frame_log *log = xcalloc(1, sizeof(*log));
	log->source = source;
	return log;
}

void frame_log_destroy(struct frame_log *log)
{
	if (!log)
		return;
	for (size_t i = 0; i < log->trait_count; i++)
		free((char *)log->traits[i].value);
	free(log->traits);
	free(log->frames);
	free(log);
}

struct error *frame_log_add(struct frame_log *log, int64_t time_ns)
{
	if (time_ns <= 0)
		return error_new("expected a frame time above 0");
	if (time_ns > MAX_NS - log->last_ns)
		return error_new("the frames last more than 146 years together");
	*ARRAY_PUSH(log->frames, log->count) =
		(struct frame){ { UNMEASURED, UNMEASURED }, time_ns };
	log->last_ns += time_ns;
	return NULL;
}

void frame_log_add_trait(struct frame_log *log, const char *name, const char *value)
{
	*ARRAY_PUSH(log->traits, log->trait_count) = (struct trait){ name, value };
}
