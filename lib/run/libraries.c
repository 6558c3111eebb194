#include "run/libraries.h"

#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"
#include "run/template.h"

static const char libraries_script[] = {
#include "run/libraries.sh.inc"
};

static const struct path_variable {
	const char *name;
	const char *kind; /* of its entries: a function of libraries.sh */
	bool needs_all;	  /* of them; otherwise they are places to search */
} variables[] = {
	{ "LD_PRELOAD", "preload", true },
	{ "LD_AUDIT", "preload", true },
	{ "LD_LIBRARY_PATH", "libraries" },
	{ "LIBGL_DRIVERS_PATH", "libraries" },
	{ "LIBVA_DRIVERS_PATH", "libraries" },
	{ "GBM_BACKENDS_PATH", "libraries" },
	{ "__EGL_VENDOR_LIBRARY_FILENAMES", "file" },
	{ "__EGL_VENDOR_LIBRARY_DIRS", "directory" },
	{ "VK_ICD_FILENAMES", "path" },
	{ "VK_DRIVER_FILES", "path" },
	{ "VK_ADD_DRIVER_FILES", "path" },
	{ "VK_LAYER_PATH", "path" },
	{ "VK_ADD_LAYER_PATH", "path" },
	{ "GST_PLUGIN_PATH", "directory" },
	{ "GST_PLUGIN_PATH_1_0", "directory" },
	{ "PATH", "directory" },
};

void library_faults_deinit(struct library_faults *faults)
{
	strlist_deinit(&faults->fatal);
	strlist_deinit(&faults->doubtful);
}

/* Whether a command that starts so leaves the board's files as they are. */
static bool only_prepares(const char *command)
{
	command += strspn(command, " \t(");
	const char *rest = command + template_assignments_length(command);
	return text_after(command, "cd ") || text_after(command, "export ") ||
	       strchr(";&\n", rest[strspn(rest, " \t")]);
}

/* Whether a value can be worked out before the line runs. */
static bool is_foreseeable(const char *name, const char *value)
{
	for (const char *at = value; (at = strpbrk(at, "$`")); at++) {
		const char *other = at + 1 + (at[1] == '{');
		if (!text_after(other, name) && !text_after(other, "HOME") &&
		    !text_after(other, "ORIGIN"))
			return false;
	}
	return true;
}

/* @at is "NAME=", perhaps behind a quote that opens its word or a line for another shell. */
static void add_assignment(const char *line, const char *at, const char *name, struct strbuf *words)
{
	char quote = at > line && strchr("'\"", at[-1]) ? at[-1] : 0;
	bool quotes_line = quote && at - line > 3 && text_after(at - 4, "-c ");
	bool is_word = quote && !quotes_line;
	size_t length =
		is_word ? strcspn(at, (char[]){ quote, 0 }) : template_assignment_length(at);
	if (!length)
		return;
	AUTO_FREE char *value = xstrndup(at + strlen(name) + 1, length - strlen(name) - 1);
	if (is_word && quote == '\'')
		strbuf_addf(words, " %s='%s'", name, value);
	else if (is_foreseeable(name, value))
		strbuf_addf(words, is_word ? " %s=\"%s\"" : " %s=%s", name, value);
}

/* What the line sets our variables to, up to its first command that may make the files. */
static char *find_assignments(const char *line)
{
	STRBUF(words);
	const char *command = line;
	for (const char *at = line; *at; at++) {
		if (strchr(";&|\n", *at) && command != at && !only_prepares(command))
			break;
		command = strchr(";&|\n", *at) ? at + 1 : command;
		if (at > line && !strchr(" \t\n;&('\"", at[-1]))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
			const char *rest = text_after(at, variables[i].name);
			if (rest && *rest == '=')
				add_assignment(line, at, variables[i].name, &words);
		}
	}
	return strbuf_take(&words);
}

static bool is_assigned(const char *assignments, const char *name)
{
	AUTO_FREE char *word = xasprintf(" %s=", name);
	return strstr(assignments, word);
}

static void take_answers(const struct side *side, const struct path_variable *variable,
			 const char *assignments, const struct strlist *lines,
			 struct library_faults *faults)
{
	AUTO_FREE char *found = xasprintf("found %s", variable->name);
	AUTO_FREE char *missing = xasprintf("missing %s\t", variable->name);
	const char *shared = text_or(env_value(&side->testbed->profiler->env, variable->name), "");
	bool is_shared = !is_assigned(assignments, variable->name) &&
			 !strcmp(shared, text_or(env_value(&side->env, variable->name), ""));
	bool is_fatal = variable->needs_all || !is_shared || !strlist_has(lines, found);
	for (size_t i = 0; i < lines->count; i++) {
		const char *entry = text_after(lines->items[i], missing);
		const char *why = entry ? strchr(entry, '\t') : NULL;
		if (why)
			strlist_addf(
				is_fatal && !side->testbed->options.no_check ? &faults->fatal
									     : &faults->doubtful,
				"%s: %.*s %s%s", variable->name, (int)(why - entry), entry, why + 1,
				strchr("~$", *entry) ? " (the values of env are literal)" : "");
	}
}

struct error *libraries_inspect(const struct side *side, const struct runner *runner,
				struct library_faults *faults)
{
	if (side->testbed->options.has_builds && !side->products)
		return NULL;
	const char *line = text_or(runner_own_line(runner, side), "");
	AUTO_FREE char *assignments = find_assignments(line);
	AUTO_FREE char *program = template_program(line);
	STRBUF(values);
	STRBUF(looks);
	for (const struct path_variable *variable = variables;
	     variable < variables + ARRAY_SIZE(variables); variable++) {
		if (!env_value(&side->env, variable->name) &&
		    !is_assigned(assignments, variable->name))
			continue;
		/* Of PATH, only the first entry is meant to hold something. */
		strbuf_addf(&values, " value%zu=${%s%s}", faults->checked, variable->name,
			    strcmp(variable->name, "PATH") ? "" : "%%:*");
		strbuf_addf(&looks, "look %s %s '%s' \"$value%zu\"\n", variable->name,
			    variable->kind, variable->needs_all ? ": " : ":", faults->checked++);
	}
	if (!faults->checked)
		return NULL;

	struct lease *lease = side->testbed->lease;
	STRBUF(script);
	lease_begin_script(lease, &script);
	shell_assign(&script, "program", program);
	shell_assign(&script, "moves", strstr(line, "cd ") ? "yes" : "");
	/* The variables are only read: our own tools must not run with them. */
	strbuf_adds(&script, "tools=$PATH\n");
	shell_export(&script, &side->env);
	strbuf_addf(&script, "%s\nsearch=$LD_LIBRARY_PATH%s\n", assignments, values.data);
	strbuf_addf(&script, "unset LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH; PATH=$tools\n%s%s",
		    libraries_script, looks.data);
	STRBUF(answer);
	TRY(board_run(lease->board, script.data, &answer));
	STRLIST(lines);
	strlist_split(&lines, strbuf_text(&answer), "\n");
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		take_answers(side, &variables[i], assignments, &lines, faults);
	return NULL;
}

struct error *libraries_require(struct side *side, const struct runner *runner)
{
	LIBRARY_FAULTS(faults);
	TRY(libraries_inspect(side, runner, &faults));
	if (faults.fatal.count)
		return error_new("%s, so the system's own would be measured in its place. Correct "
				 "the path, or take it out; harvest's -no-check lets it be",
				 faults.fatal.items[0]);
	for (size_t i = 0; i < faults.doubtful.count && !side->libraries_generation; i++)
		log_warning("%s: %s", side->name, faults.doubtful.items[i]);
	side->libraries_generation = side->testbed->lease->generation;
	return NULL;
}
