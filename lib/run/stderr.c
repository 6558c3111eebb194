#include "run/stderr.h"

#include "base/secrets.h"
#include "base/text.h"

#include <ctype.h>

#define FLAG "stderr: "

static const char *const complaints[] = {
	"error",  "warning",	 "critical",  "fatal",	"failed",	"cannot",
	"unable", "unsupported", "not found", "denied", "falling back", "segmentation fault",
};

void stderr_keep(struct run *run, const struct job *job)
{
	AUTO_FREE char *said = secrets_mask(text_or(job->said, ""), &run->side->secrets);
	if (!strstr(strbuf_text(&run->said), said))
		strbuf_addf(&run->said, "%s%s", said, text_ends_with(said, "\n") ? "" : "\n");
}

/* Whole words only, and no counts: "0 errors", "0 failed" and "failed: 0" are good news. */
static bool has_word(const char *line, const char *word)
{
	for (const char *at = line; (at = strcasestr(at, word)); at++) {
		const char *after = at + strlen(word), *value = after + strspn(after, ":= ");
		bool is_whole = (at == line || !isalnum((unsigned char)at[-1])) &&
				!isalnum((unsigned char)*after) && *after != '_';
		bool is_none = (at - line >= 2 && text_after(at - 2, "0 ") &&
				(at - line == 2 || at[-3] == ' ')) ||
			       (*value == '0' && strchr(" ,;)", value[1]));
		if (is_whole && !is_none)
			return true;
	}
	return false;
}

static bool complains(const struct pass *pass, const char *line)
{
	for (size_t i = 0; i < pass->collector_count; i++)
		if (pass->collectors[i]->own_lines && strstr(line, pass->collectors[i]->own_lines))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(complaints); i++)
		if (has_word(line, complaints[i]))
			return true;
	return false;
}

/* A library for programs of another word size is refused by our shell, and yet loaded by them. */
static bool lost_preload(const char *line)
{
	return strstr(line, "from LD_PRELOAD cannot be preloaded") &&
	       !strstr(line, "wrong ELF class");
}

struct error *stderr_review(const struct pass *pass)
{
	struct run *run = pass->run;
	STRLIST(lines);
	strlist_split(&lines, pass->job.said, "\r\n");
	const char *first = NULL;
	size_t count = 0;
	for (size_t i = 0; i < lines.count; i++) {
		if (lost_preload(lines.items[i]) && !run->side->testbed->options.no_check)
			return error_new("it ran without a library that LD_PRELOAD names: %.300s",
					 strstr(lines.items[i], "object") ?: lines.items[i]);
		if (complains(pass, lines.items[i]) && !count++)
			first = lines.items[i];
	}
	for (size_t i = 0; i < run->record.flags.count; i++)
		if (text_after(run->record.flags.items[i], FLAG))
			return NULL;
	if (first) {
		AUTO_FREE char *shown = secrets_mask(first, &run->side->secrets);
		strlist_addf(&run->record.flags,
			     count > 1 ? FLAG "%.200s (and %zu more such lines)" : FLAG "%.200s",
			     text_trim(shown), count - 1);
	}
	return NULL;
}

struct error *stderr_attach(struct run *run)
{
	if (!run->said.length)
		return NULL;
	struct output *draft = NULL;
	TRY(run_open_draft(run, &draft));
	run_add_artifact(run, ARTIFACT_ATTACHMENT, STDERR_SUFFIX, draft);
	return output_write(draft, run->said.data, run->said.length);
}
