/*
 * The hardware description: what a board is made of, and how it was set up, as a JSON tree.
 * device/hardware.h probes for it, result directories keep it, and docs/results.md gives the
 * format. What was not found is left out.
 */
#pragma once

#include "results/properties.h"

#define HARDWARE_FORMAT "boardprof-hardware"
#define HARDWARE_VERSION 1

/* One that holds only its format and version. */
struct json_object *hardware_create(void);

/* Whether @json calls itself one, of whatever version. */
bool hardware_is_description(struct json_object *json);

MUST_CHECK struct error *hardware_read(const char *path, struct json_object **out);

/* Writes it whole or not at all. NULL is stdout. */
MUST_CHECK struct error *hardware_write(const char *path, struct json_object *hardware);

/* Adds what people read, and what is compared. */
void hardware_list(struct json_object *hardware, struct properties *properties);

/* "Mesa 22.3.6 → 23.1.0; governor performance → schedutil", up to @most; NULL if they are alike. */
char *hardware_changes(struct json_object *before, struct json_object *after, size_t most);
