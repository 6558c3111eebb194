#include "run/printed.h"

#include "base/interrupt.h"
#include "base/secrets.h"
#include "base/shell.h"
#include "base/text.h"
#include "run/pass.h"
#include "run/scenes.h"

#include <math.h>

/* A longer line is read in pieces. */
#define MAX_LINE_BYTES 65536
#define SHOWN_BYTES 300

/*
 * People know Perl's patterns better than POSIX's. \d is spelt out, as POSIX would take it for a
 * d; a lazy repetition is refused, as it would be greedy, and catch a number's last digit alone.
 */
static struct error *translate(const char *pattern, struct strbuf *posix)
{
	const char *set = NULL; /* the first member of the open [...] */
	for (const char *at = pattern; *at; at++) {
		if (text_after(at, "\\d")) {
			strbuf_adds(posix, set ? "0-9" : "[0-9]");
			at++;
			continue;
		}
		size_t length = 1;
		if (set && text_after(at, "[:") && strstr(at, ":]"))
			length = (size_t)(strstr(at, ":]") - at) + 2;
		else if (set)
			set = *at == ']' && at > set ? NULL : set;
		else if (*at == '[')
			set = at + 1 + (at[1] == '^');
		else if (*at == '\\' && at[1])
			length = 2;
		else if (strchr("*+(", *at) && at[1] == '?')
			return error_new("POSIX patterns have no \"%.2s\"", at);
		strbuf_add(posix, at, length);
		at += length - 1;
	}
	return NULL;
}

static struct error *compile(struct score_pattern *pattern)
{
	STRBUF(posix);
	TRY(translate(pattern->text, &posix));
	AUTO_FREE regex_t *regex = xcalloc(1, sizeof(*regex));
	int code = regcomp(regex, strbuf_text(&posix), REG_EXTENDED);
	if (code) {
		char why[128];
		regerror(code, regex, why, sizeof(why));
		return error_new("%s", why);
	}
	pattern->regex = TAKE(regex);
	return pattern->regex->re_nsub
		       ? NULL
		       : error_new(
				 "it needs a group around the number, as in \"Score: ([0-9.]+)\"");
}

static struct error *add_pattern(struct score_patterns *patterns, const char *given,
				 enum direction direction)
{
	size_t length = shell_name_length(given);
	if (!length || given[length] != '=')
		return error_new("expected NAME=REGEX, with a name of letters, digits and _");
	AUTO_FREE char *name = xstrndup(given, length);
	for (size_t i = 0; i < patterns->count; i++)
		if (!strcmp(patterns->items[i].name, name))
			return error_new("another has that name");
	struct score_pattern *pattern = ARRAY_PUSH(patterns->items, patterns->count);
	*pattern = (struct score_pattern){ TAKE(name), given + length + 1, direction };
	return compile(pattern);
}

struct error *score_patterns_compile(const struct harvest_config *settings,
				     struct score_patterns *patterns)
{
	for (size_t i = 0; i < settings->scores.count + settings->costs.count; i++) {
		bool is_score = i < settings->scores.count;
		const char *given = is_score ? settings->scores.items[i]
					     : settings->costs.items[i - settings->scores.count];
		AUTO(error) *err =
			add_pattern(patterns, given, is_score ? HIGHER_IS_BETTER : LOWER_IS_BETTER);
		if (err)
			return error_of(ERROR_USAGE, "the %s \"%s\" is a bad pattern: %s",
					is_score ? "score" : "cost", given, err->message);
	}
	return NULL;
}

void score_patterns_deinit(struct score_patterns *patterns)
{
	for (size_t i = 0; i < patterns->count; i++) {
		if (patterns->items[i].regex)
			regfree(patterns->items[i].regex);
		free(patterns->items[i].regex);
		free(patterns->items[i].name);
	}
	free(patterns->items);
}

bool printed_number_read(const char *text, double *value, double *step)
{
	size_t digits = strcspn(text, "eE"), whole = MIN(strcspn(text, "."), digits);
	double exponent = text[digits] ? strtod(text + digits + 1, NULL) : 0;
	*step = pow(10, exponent - (double)(digits - whole - (whole < digits)));
	return text_to_double(text, value) && isfinite(*step);
}

void printed_metric_add(struct run_record *record, const char *name, double value, double step,
			enum direction direction)
{
	run_record_add_metric(record, name, value, direction);
	readings_set(&record->steps, name, step);
}

/* What has been seen of one stream of output. */
struct output_scan {
	const struct score_patterns *patterns;
	char **found; /* for each pattern, the group of its last match */
	struct strlist last_lines;
	struct scenes scenes;
};

static void scan_deinit(struct output_scan *scan)
{
	for (size_t i = 0; scan->found && i < scan->patterns->count; i++)
		free(scan->found[i]);
	free((void *)scan->found);
	strlist_deinit(&scan->last_lines);
	scenes_deinit(&scan->scenes);
}

static void find_last(const regex_t *regex, const char *line, regoff_t length, char **found)
{
	regmatch_t matches[2];
	for (regoff_t from = 0; from < length; from = MAX(matches->rm_eo, from + 1)) {
		matches[0] = (regmatch_t){ from, length };
		if (regexec(regex, line, 2, matches, REG_STARTEND | (from ? REG_NOTBOL : 0)))
			return;
		if (matches[1].rm_eo <= matches[1].rm_so)
			continue;
		free(*found);
		*found = xstrndup(line + matches[1].rm_so,
				  (size_t)(matches[1].rm_eo - matches[1].rm_so));
	}
}

static void scan_line(struct output_scan *scan, const struct strbuf *line)
{
	for (size_t i = 0; i < scan->patterns->count; i++)
		find_last(scan->patterns->items[i].regex, line->data, (regoff_t)line->length,
			  &scan->found[i]);
	scenes_read_line(&scan->scenes, line->data);
	if (!scan->patterns->count)
		return;
	if (scan->last_lines.count == JOB_SHOWN_LINES)
		free(strlist_take_first(&scan->last_lines));
	strlist_add(&scan->last_lines, line->data);
}

/* A carriage return ends a line too, as programs that show their progress have it. */
static struct error *scan_stream(struct output_scan *scan, FILE *stream)
{
	scan->found = (char **)xcalloc(scan->patterns->count + 1, sizeof(*scan->found));
	STRBUF(line);
	for (int byte = 0; stream && byte != EOF;) {
		byte = getc_unlocked(stream);
		bool ends = byte == EOF || byte == '\n' || byte == '\r' || !byte;
		if (!ends)
			strbuf_addc(&line, (char)byte);
		if (!line.length || !(ends || (line.length >= MAX_LINE_BYTES && byte == ' ') ||
				      line.length >= 2 * (size_t)MAX_LINE_BYTES))
			continue;
		scan_line(scan, &line);
		line.length = 0;
		TRY(interrupt_check());
	}
	return stream && ferror(stream) ? error_errno("cannot read its output") : NULL;
}

static struct error *scan_pass(const struct pass *pass, struct output_scan *out,
			       struct output_scan *said)
{
	FILE *file = fopen(pass_output_path(pass), "re");
	if (!file)
		return error_errno("%s", pass_output_path(pass));
	struct error *err = scan_stream(out, file);
	fclose(file);
	TRY(err);
	char *text = pass->job.said;
	file = text_is_empty(text) ? NULL : fmemopen(text, strlen(text), "r");
	err = scan_stream(said, file);
	if (file)
		fclose(file);
	return err;
}

static struct error *show_output(const struct pass *pass, const struct output_scan *out,
				 struct error *err)
{
	err = error_append(err, out->last_lines.count ? "\n  Its output ends:"
						      : "\n  It wrote nothing to stdout.");
	for (size_t i = 0; i < out->last_lines.count; i++) {
		AUTO_FREE char *shown = secrets_mask(out->last_lines.items[i], &pass->run->env);
		err = error_append(err, "\n  | %.*s", SHOWN_BYTES, shown);
	}
	return job_explain(&pass->job, err);
}

static struct error *take_match(struct run_record *record, const struct score_pattern *pattern,
				char *found)
{
	double value, step;
	if (!found)
		return error_new("it printed no %s: nothing matches \"%s\"", pattern->name,
				 pattern->text);
	if (!printed_number_read(text_trim(found), &value, &step))
		return error_new("it printed no %s: \"%s\" found \"%.40s\", which is no number",
				 pattern->name, pattern->text, found);
	printed_metric_add(record, pattern->name, value, step, pattern->direction);
	return NULL;
}

struct error *printed_metrics_take(const struct pass *pass)
{
	struct run *run = pass->run;
	const struct score_patterns *patterns = run->side->testbed->options.patterns;
	/* A replay's output is long, and is no suite's. */
	if (!pass->download.output || (!patterns->count && run->trace))
		return NULL;
	CLEANUP(scan_deinit) struct output_scan out = { patterns };
	CLEANUP(scan_deinit) struct output_scan said = { patterns };
	TRY(scan_pass(pass, &out, &said));
	for (size_t i = 0; i < patterns->count; i++) {
		struct error *err = take_match(&run->record, &patterns->items[i],
					       out.found[i] ?: said.found[i]);
		run->workload_failed |= err != NULL;
		if (err)
			return show_output(pass, &out, err);
	}
	scenes_record(&out.scenes, &run->record);
	return NULL;
}
