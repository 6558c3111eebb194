#include "formats/event_choice.h"

#include "base/text.h"

#include <inttypes.h>

#define MAX_LISTED_BYTES 300
#define EVENT_FORMAT "%.60s"
#define NO_EVENT "no event"

int event_merit(const char *name, bool is_clock, bool is_tracepoint)
{
	return is_clock ? 3 : is_tracepoint ? 0 : strstr(name, "cycles") ? 2 : 1;
}

void event_choice_pass_over(struct event_choice *choice, const char *event, int64_t samples)
{
	if (samples && choice->others.length < MAX_LISTED_BYTES)
		strbuf_addf(&choice->others, "%s%" PRId64 " of " EVENT_FORMAT,
			    choice->others.length ? ", " : "", samples, text_or(event, NO_EVENT));
}

struct error *event_choice_lack(const struct event_choice *choice, bool cut_off)
{
	if (choice->asked && choice->others.length)
		return error_new("%s has no samples of \"%s\", but %s", choice->file, choice->asked,
				 choice->others.data);
	return error_new("%s holds no samples%s", choice->file, cut_off ? "; it is cut off" : "");
}

struct error *event_choice_settle(const struct event_choice *choice, const char *event,
				  const struct stacks *stacks, struct strlist *warnings)
{
	TRY(error_prefix(stacks_check(stacks), "%s", choice->file));
	if (!stacks->weight)
		return error_new("%s: the periods of all its samples are 0", choice->file);
	if (choice->others.length && !choice->asked)
		strlist_addf(warnings,
			     "%s: only the samples of " EVENT_FORMAT " are read, and not %s; "
			     "%s#EVENT opens those of another event",
			     choice->file, text_or(event, NO_EVENT), choice->others.data,
			     choice->file);
	return NULL;
}
