/* The model of each processor, from /proc/cpuinfo. Arm's are given there only as numbers. */
#pragma once

#include "device/probe.h"

struct processors {
	struct processor {
		int64_t number;
		char *model; /* NULL if it is not known */
	} * items;
	size_t count;
};

/* Reads the "cpuinfo" findings, and uses them up. */
struct processors processors_read(const struct findings *findings);
void processors_deinit(struct processors *processors);

const char *processors_model_of(const struct processors *processors, int64_t number);

/* Each model once: "Cortex-A55 + Cortex-A76". */
char *processors_models(const struct processors *processors);
