/* A profile in protobuf's text form, as protoc, DebugString() or a person writes it. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"
#include "base/strlist.h"

#include <stdbool.h>

bool text_form_sniff(const char *head, size_t length);

/*
 * Adds the binary form of @text, from the file @name, to @binary. Sets *@cut_off if it ends within
 * a message; the whole records before that are kept.
 */
MUST_CHECK struct error *text_form_convert(const char *name, const struct strbuf *text,
					   struct strbuf *binary, struct strlist *warnings,
					   bool *cut_off);
