#include "model/understood.h"

#include "base/strbuf.h"

struct error *require_mostly_understood(const char *file, uint64_t understood, uint64_t others,
					const char *things, const char *detail, ...)
{
	if (others <= understood)
		return NULL;
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, detail);
	struct error *err = error_new("%" PRIu64 " of its %" PRIu64 " %s are not understood; %s",
				      others, understood + others, things, strbuf_text(&text));
	return file ? error_prefix(err, "%s", file) : err;
}
