#include "base/error.h"

#include "base/strbuf.h"

#include <errno.h>
#include <string.h>

struct error *(error_of)(enum error_kind kind, const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	struct error *err = xcalloc(1, sizeof(*err));
	err->kind = kind;
	err->message = strbuf_take(&text);
	return err;
}

struct error *(error_errno)(const char *format, ...)
{
	int number = errno;
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	return error_new("%s: %s", strbuf_text(&text), strerror(number));
}

struct error *(error_prefix)(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	strbuf_addf(&text, ": %s", err->message);
	free(err->message);
	err->message = strbuf_take(&text);
	return err;
}

struct error *(error_append)(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	STRBUF(text);
	strbuf_adds(&text, err->message);
	STRBUF_ADD_ARGS(&text, format);
	free(err->message);
	err->message = strbuf_take(&text);
	return err;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_destroy(second);
	return first;
}

void error_destroy(struct error *err)
{
	if (!err)
		return;
	free(err->message);
	free(err);
}
