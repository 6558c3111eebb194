/* Of the events that perf sampled, one is read, since their samples do not add up. */
#pragma once

#include "base/strbuf.h"
#include "base/strlist.h"
#include "model/stacks.h"

/* The higher, the nearer it is to time. */
int event_merit(const char *name, bool is_clock, bool is_tracepoint);

struct event_choice {
	const char *file;
	const char *asked;    /* after the file's name and a #; or NULL */
	struct strbuf others; /* "16 of page-faults, 3 of cycles" */
};

static inline void event_choice_deinit(struct event_choice *choice)
{
	strbuf_deinit(&choice->others);
}

void event_choice_pass_over(struct event_choice *choice, const char *event, int64_t samples);
/* For a file of which all events were passed over. */
MUST_CHECK struct error *event_choice_lack(const struct event_choice *choice, bool cut_off);
/* Checks the @stacks of the @event that was read, and warns of the others. */
MUST_CHECK struct error *event_choice_settle(const struct event_choice *choice, const char *event,
					     const struct stacks *stacks, struct strlist *warnings);
