/* From an entry of the trace list (a path or a URL; plain, compressed or an archive) to a trace. */
#pragma once

#include "base/progress.h"
#include "config/config.h"
#include "remote/payload.h"

struct trace {
	char *name; /* "gears.trace" */
	char *id;   /* of the ChromiumOS collection; "" for any other */
	struct payload *payload;
	char *record; /* if the file is to be deleted after use: its record in the cache */
};

/* With @any_name, a file with an unknown ending is taken as a trace. */
MUST_CHECK struct error *trace_obtain(const char *entry, const struct harvest_config *settings,
				      bool any_name, struct progress *progress, struct trace **out);

/* Also deletes what was downloaded or unpacked for it, unless that is to be kept. */
void trace_destroy(struct trace *trace);
DEFINE_AUTO(trace)

/* Whether the trace could be had, without fetching or unpacking it. */
MUST_CHECK struct error *trace_check(const char *entry, bool any_name, uint64_t *size);

/* The entry's last part; and the entry without what a URL may hold of secrets. */
char *trace_entry_name(const char *entry);
char *trace_entry_label(const char *entry);

/* Whether it needs neither fetching nor unpacking; and whether it is NAME.trace, perhaps packed. */
bool trace_entry_is_plain_file(const char *entry);
bool trace_entry_is_named_as_one(const char *entry);
