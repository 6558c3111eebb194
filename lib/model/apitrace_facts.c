#include "model/apitrace_facts.h"

#include <string.h>

#define MAX_WARNINGS 100

void apitrace_facts_deinit(struct apitrace_facts *facts)
{
	for (size_t i = 0; i < facts->rendered_count; i++)
		free(facts->rendered[i].line);
	free(facts->rendered);
	for (size_t i = 0; i < facts->key_count; i++) {
		free(facts->keys[i].key);
		free(facts->keys[i].value);
	}
	free(facts->keys);
	free(facts->error_line);
	strbuf_deinit(&facts->trailer);
	strlist_deinit(&facts->warnings);
	*facts = (struct apitrace_facts){ 0 };
}

void apitrace_facts_warn(struct apitrace_facts *facts, const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	if (facts->warnings.count < MAX_WARNINGS &&
	    !strlist_has(&facts->warnings, strbuf_text(&text)))
		strlist_add(&facts->warnings, strbuf_text(&text));
}

void apitrace_facts_warn_of_no_gpu_timer(struct apitrace_facts *facts, const char *file)
{
	apitrace_facts_warn(facts,
			    "%s: every GPU duration is 0, so its GPU times mean nothing: the "
			    "driver's timer queries do not work",
			    file);
}

const char *apitrace_trailer_value(const struct apitrace_facts *facts, const char *key)
{
	for (size_t i = 0; i < facts->key_count; i++)
		if (strcmp(facts->keys[i].key, key) == 0)
			return facts->keys[i].value;
	return NULL;
}
