/* The command that narrows a step down from two builds to one commit. */
#include "base/programs.h"
#include "base/shell.h"
#include "base/text.h"
#include "history/trends.h"

#include <ctype.h>

#define HEX "0123456789abcdef"
#define SENT_FILES_DIR "/boardprof-files-" /* and then numbers */
#define LEAST_HASH_DIGITS 7
#define MOST_HASH_DIGITS 64

static bool is_hash(const char *text)
{
	size_t length = strlen(text);
	return strspn(text, HEX) == length && length >= LEAST_HASH_DIGITS &&
	       length <= MOST_HASH_DIGITS;
}

/* A hash, what git describe prints, or a tag such as v1.2. Digits alone are a date or a count,
 * unless most other labels show that they are hashes. */
static bool is_commit(const struct history *history, const char *label)
{
	const char *described = strrchr(label, '-');
	if (!shell_is_plain(label) || text_ends_with(label, "-dirty"))
		return false;
	if ((described && described[1] == 'g' && is_hash(described + 2)) ||
	    (*label == 'v' && isdigit((unsigned char)label[1])))
		return true;
	if (!is_hash(label) || strpbrk(label, "abcdef"))
		return is_hash(label);
	size_t hashes = 0;
	for (size_t i = 0; i < history->build_count; i++)
		hashes += is_hash(history->builds[i].label) &&
			  strpbrk(history->builds[i].label, "abcdef");
	return 2 * hashes > history->build_count;
}

char *recorded_as_given(const char *text)
{
	STRBUF(given);
	for (const char *name; (name = strstr(text, SENT_FILES_DIR));) {
		const char *start = name;
		while (start > text && !strchr("=:,'\" ", start[-1]))
			start--;
		start += strcspn(start, "/");
		strbuf_addf(&given, "%.*s[[files]]", (int)(start - text), text);
		text = name + strlen(SENT_FILES_DIR);
		text += strspn(text, "0123456789-");
	}
	return xasprintf("%s%s", strbuf_text(&given), text);
}

static bool needs_shell(const char *command)
{
	bool is_quoted = false;
	for (const char *at = command; *at; at++) {
		is_quoted ^= *at == '\'';
		if (!is_quoted && strchr("|&;<>$`*?[~#({\"\\\n", *at))
			return true;
	}
	return command[shell_name_length(command)] == '=';
}

static void add_flag(struct strbuf *line, const char *flag, const char *value)
{
	strbuf_addf(line, " %s ", flag);
	shell_add_word(line, value);
}

static void add_metric(struct strbuf *line, const struct metric *metric,
		       const struct run_record *run)
{
	AUTO_FREE char *pattern = xasprintf("%s=REGEX", metric->name);
	bool is_usual = metric_is(metric, run->trace_sha256 ? FPS_METRIC : ELAPSED_METRIC);
	if (readings_find(&run->steps, metric->name))
		add_flag(line, metric->higher_is_better ? "-score" : "-cost", pattern);
	else if (!is_usual)
		add_flag(line, "-metric", metric->name);
}

/* Words after "--" are quoted, so a line that needs a shell is given one. */
static void add_workload(struct strbuf *line, const struct run_record *run)
{
	AUTO_FREE char *command =
		recorded_as_given(run->commands.count ? run->commands.items[0] : run->source);
	if (run->trace_sha256) {
		strbuf_addc(line, ' ');
		shell_add_operand(line, run->source);
	} else if (needs_shell(command)) {
		strbuf_adds(line, " --");
		add_flag(line, "sh -c", command);
	} else {
		strbuf_addf(line, " -- %s", command);
	}
}

const char *history_bisect_line(struct history *history, const struct trend_point *good,
				const struct trend_point *bad, const struct run_record *run,
				const struct side_record *side)
{
	const char *from = point_label(history, good), *to = point_label(history, bad);
	if (!strcmp(from, to) || !is_commit(history, from) || !is_commit(history, to))
		return NULL;
	STRBUF(line);
	strbuf_addf(&line, "%sharvest", programs_prefix("harvest"));
	add_flag(&line, "-target", text_or(side->board, "BOARD"));
	strbuf_addf(&line, " -bisect %s..%s -build LINE", from, to);
	for (size_t i = 0; i < run->env.count; i++) {
		AUTO_FREE char *variable = recorded_as_given(run->env.items[i]);
		add_flag(&line, "-env", variable);
	}
	add_metric(&line, &bad->metric, run);
	add_workload(&line, run);
	return arena_strdup(&history->arena, line.data);
}
