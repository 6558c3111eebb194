#include "device/probe.h"

#include "base/clock.h"
#include "base/shell.h"
#include "base/text.h"

#define PROBE_TIMEOUT_NS (120 * NS_PER_S)

static const char prelude_script[] = {
#include "remote/prelude.sh.inc"
};
static const char probe_script[] = {
#include "device/probe.sh.inc"
};

void findings_deinit(struct findings *findings)
{
	free(findings->items);
	free(findings->text);
}

static void findings_parse(struct findings *findings, struct strbuf *answer)
{
	for (size_t i = 0; i < answer->length; i++)
		if (!answer->data[i])
			answer->data[i] = ' ';
	char *rest = findings->text = strbuf_take(answer);
	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *key = strsep(&line, " ");
		if (line)
			*ARRAY_PUSH(findings->items, findings->count) =
				(struct finding){ key, text_trim(line) };
	}
}

struct error *probe_run(const struct probe_site *site, const char *script,
			struct findings *findings)
{
	STRBUF(whole);
	shell_assign(&whole, "root", site->root);
	strbuf_addf(&whole, "%s%s%s\nexit 0\n", prelude_script, probe_script, script);
	COMMAND(command, .script = whole.data, .timeout_ns = PROBE_TIMEOUT_NS);
	TRY(command_run(site->board, &command));
	findings_parse(findings, &command.output);
	FOR_EACH_FINDING(warning, findings, "warning") {
		strlist_add(site->warnings, warning->value);
	}
	return NULL;
}

struct finding *findings_next(const struct findings *findings, const char *key,
			      const struct finding *after)
{
	for (size_t i = after ? after - findings->items + 1 : 0; i < findings->count; i++)
		if (!strcmp(findings->items[i].key, key))
			return &findings->items[i];
	return NULL;
}

const char *findings_text(const struct findings *findings, const char *key)
{
	FOR_EACH_FINDING(finding, findings, key) {
		if (*finding->value)
			return finding->value;
	}
	return NULL;
}

char *finding_unquote(char *text)
{
	static const char wrapping[] = " \t\"'";
	text += strspn(text, wrapping);
	for (char *end = strchr(text, '\0'); end > text && strchr(wrapping, end[-1]);)
		*--end = '\0';
	return text;
}

bool finding_split(char *line, const char *signs, char **name, char **value)
{
	*name = text_trim(strsep(&line, signs));
	*value = line ? text_trim(line) : NULL;
	return line != NULL;
}

struct error *probe_user(const struct probe_site *site, char **user)
{
	FINDINGS(findings);
	TRY(probe_run(site, "say user \"${USER:-$(id -un)}\"; say user \"$(id -u)\"", &findings));
	*user = xstrdup(text_or(findings_text(&findings, "user"), "unknown"));
	return NULL;
}
