#include "run/checklist.h"

#include "base/log.h"
#include "base/text.h"

void checklist_add(struct checklist *list, bool good, const char *what, const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	STRBUF(shown);
	strbuf_add_printable(&shown, strbuf_text(&text));
	log_result("  %-4s  %-9s %s", good ? "ok" : "FAIL", what, strbuf_text(&shown));
	list->failures += !good;
}

bool checklist_failed(struct checklist *list, const char *what, struct error *err)
{
	if (!err)
		return false;
	checklist_add(list, false, what, "%s", err->message);
	error_destroy(err);
	return true;
}
