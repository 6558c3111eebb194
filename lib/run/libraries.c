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

/* The NAME=value words that a line starts with, perhaps after env or export. */
static char *leading_assignments(const char *line)
{
	line += strspn(line, " \t");
	line = text_after(line, "env ") ?: text_after(line, "export ") ?: line;
	return xstrndup(line, template_assignments_length(line));
}

static bool is_assigned(const char *assignments, const char *name)
{
	AUTO_FREE char *spaced = xasprintf(" %s", assignments), *word = xasprintf(" %s=", name);
	return strstr(spaced, word);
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
	const char *line = text_or(runner_own_line(runner, side), "");
	AUTO_FREE char *assignments = leading_assignments(line);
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
				 "the path, or take it out",
				 faults.fatal.items[0]);
	for (size_t i = 0; i < faults.doubtful.count && !side->libraries_generation; i++)
		log_warning("%s: %s", side->name, faults.doubtful.items[i]);
	side->libraries_generation = side->testbed->lease->generation;
	return NULL;
}
