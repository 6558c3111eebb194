/* The named numbers of a run's record. */
#include "results/manifest.h"

#include <math.h>
#include <string.h>

const struct named_value *readings_find(const struct readings *readings, const char *name)
{
	for (size_t i = 0; i < readings->count; i++)
		if (!strcmp(readings->items[i].name, name))
			return &readings->items[i];
	return NULL;
}

void readings_set(struct readings *readings, const char *name, double value)
{
	struct named_value *reading = (struct named_value *)readings_find(readings, name);
	if (!reading) {
		reading = ARRAY_PUSH(readings->items, readings->count);
		reading->name = xstrdup(name);
	}
	reading->value = value;
}

void readings_set_for(struct readings *readings, const char *name, const char *source, double value)
{
	AUTO_FREE char *full = xasprintf("%s%s%s", name, source ? ":" : "", source ? source : "");
	if (isfinite(value))
		readings_set(readings, full, value);
}

void readings_add(struct readings *readings, const char *name, double value)
{
	const struct named_value *sum = readings_find(readings, name);
	readings_set(readings, name, (sum ? sum->value : 0) + value);
}

void readings_deinit(struct readings *readings)
{
	for (size_t i = 0; i < readings->count; i++)
		free(readings->items[i].name);
	free(readings->items);
	*readings = (struct readings){ 0 };
}
