#include "run/checklist.h"

#include "base/log.h"
#include "base/text.h"
#include "base/width.h"
#include "base/wrap.h"

void checklist_add(struct checklist *list, bool good, const char *what, const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	STRBUF(shown);
	strbuf_add_printable(&shown, strbuf_text(&text));
	AUTO_FREE char *label = xasprintf("  %-4s  %-9s ", good ? "ok" : "FAIL", what);
	STRBUF(line);
	wrap_add_labelled(&line, label, strbuf_text(&shown), terminal_columns(STDOUT_FILENO));
	log_result("%s", strbuf_text(&line));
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
