#include "chromeos/frame_loop.h"

#include "base/text.h"
#include "run/template.h"

#include <inttypes.h>

#define BLANKS " \t"

struct error *frame_loop_parse(const char *text, struct frame_loop *loop)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *repeats = copy, *first = strsep(&repeats, "-"), *last = strsep(&repeats, ",");
	if (repeats && text_to_int(text_trim(first), &loop->first) &&
	    text_to_int(text_trim(last), &loop->last) &&
	    text_to_int(text_trim(repeats), &loop->repeats) && loop->first < loop->last &&
	    loop->repeats > 0)
		return NULL;
	return error_new(
		"GpuVis.frameLoop: expected A-B,N with A below B and N above 0, found \"%s\"",
		text);
}

/* Where the word that holds the trace begins. */
static const char *trace_word(const char *template)
{
	const char *at = strstr(template, TRACE_PLACEHOLDER);
	if (!at)
		return strchr(template, '\0');
	while (at > template && !strchr(BLANKS, at[-1]))
		at--;
	return at;
}

char *frame_loop_apply(const char *template, const struct frame_loop *loop)
{
	const char *trace = trace_word(template);
	STRBUF(line);
	for (const char *at = template; *at;) {
		if (at == trace && loop)
			strbuf_addf(&line,
				    "--loop-begin=%" PRId64 " --loop-end=%" PRId64
				    " --loop-repeat-cnt=%" PRId64 " ",
				    loop->first, loop->last, loop->repeats);
		size_t word = strcspn(at, BLANKS), length = word + strspn(at + word, BLANKS);
		if (!text_after(at, "--loop"))
			strbuf_add(&line, at, length);
		at += length;
	}
	return strbuf_take(&line);
}

char *frame_loop_probe(const char *template)
{
	AUTO_FREE char *start = xstrndup(template, trace_word(template) - template);
	AUTO_FREE char *plain = frame_loop_apply(start, NULL);
	return xasprintf("%s --help 2>&1 | grep -q -e --loop-begin", plain);
}
