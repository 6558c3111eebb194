/* What a shell line asked of the replayer. Paths, variables and wrappers are each side's own. */
#include "verdict/runs.h"

#include "base/path.h"
#include "base/text.h"

enum flag_effect {
	FLAG_CHANGES_WORK, /* as any is taken to that the table lacks */
	FLAG_PROFILES,
	FLAG_TUNES_PROFILE,
	FLAG_IS_HARMLESS,
};

static const struct replay_flag {
	const char *name;
	enum flag_effect effect;
	bool takes_word; /* a value that need not be a number */
	const char *same_as;
} known_flags[] = {
	{ "--benchmark", .same_as = "-b" },
	{ "--wait", .same_as = "-w" },
	{ "--driver", .takes_word = true },
	{ "--ignore-calls", .takes_word = true },
	{ "--query-handling", .takes_word = true },
	{ "--snapshot", .takes_word = true, .same_as = "-S" },
	{ "-S", .takes_word = true },
	{ "--pcpu", FLAG_PROFILES },
	{ "--pgpu", FLAG_PROFILES },
	{ "--ppd", FLAG_PROFILES },
	{ "--pmem", FLAG_PROFILES },
	{ "--pframe-times", FLAG_PROFILES },
	{ "--pcalls", FLAG_PROFILES },
	{ "--pframes", FLAG_PROFILES },
	{ "--pdrawcalls", FLAG_PROFILES },
	{ "--min-cpu-time", FLAG_TUNES_PROFILE },
	{ "--no-context-check", FLAG_IS_HARMLESS },
	{ "--ignore-retvals", FLAG_IS_HARMLESS },
	{ "--measurement-file", FLAG_IS_HARMLESS },
	{ "--log-level", FLAG_IS_HARMLESS },
	{ "--call-nos", FLAG_IS_HARMLESS },
};

struct flag_sets {
	struct strlist work, profiling;
};

static void flag_sets_deinit(struct flag_sets *sets)
{
	strlist_deinit(&sets->work);
	strlist_deinit(&sets->profiling);
}

static void add_once(struct strlist *flags, const char *flag)
{
	if (!strlist_has(flags, flag))
		strlist_add(flags, flag);
}

static struct replay_flag find_flag(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_flags); i++) {
		if (!strcmp(known_flags[i].name, name))
			return known_flags[i];
	}
	return (struct replay_flag){ .name = name };
}

static void add_flag(struct flag_sets *sets, const char *word, const char *next)
{
	AUTO_FREE char *name = xstrndup(word, strcspn(word, "=/"));
	struct replay_flag flag = find_flag(name);
	const char *equals = strchr(word, '=');
	double number;
	const char *value = equals					       ? equals + 1
			    : flag.takes_word || text_to_double(next, &number) ? next
									       : "";
	/* A least time of 0 lists the same calls as none. */
	if (strchr(value, '/') || (flag.effect == FLAG_TUNES_PROFILE && !strcmp(value, "0")))
		value = "";
	AUTO_FREE char *text =
		xasprintf("%s%s%s", text_or(flag.same_as, name), *value ? " " : "", value);
	if (flag.effect != FLAG_IS_HARMLESS)
		add_once(flag.effect == FLAG_CHANGES_WORK ? &sets->work : &sets->profiling, text);
	/* A replay that profiles checks for no errors either. */
	if (flag.effect == FLAG_PROFILES)
		add_once(&sets->work, "-b");
}

static bool is_replayer(const char *word)
{
	const char *name = path_base(word);
	return *word != '-' && !strchr(word, '=') &&
	       (strstr(name, "retrace") || !strcmp(name, "replay"));
}

/* A script in the replayer's place is known by the trace that it is given. */
static void add_command(struct flag_sets *sets, const char *command)
{
	STRLIST(words);
	strlist_split(&words, command, " \t'\"");
	size_t replayer = 0;
	while (replayer < words.count && !is_replayer(words.items[replayer]))
		replayer++;
	if (replayer == words.count && (strstr(command, ".trace") || strstr(command, "[[trace-")))
		replayer = 0;
	for (size_t i = replayer + 1; i < words.count; i++) {
		if (*words.items[i] == '-')
			add_flag(sets, words.items[i], text_or(words.items[i + 1], ""));
	}
}

static void note_set(struct runs *runs, struct run_group *group, const char *name,
		     struct strlist *flags, enum trait_kind kind)
{
	strlist_sort(flags);
	AUTO_FREE char *text = strlist_join(flags, " ");
	group_note_trait(runs, group, (struct trait){ name, text_or(text, "none") }, kind);
}

void group_note_flags(struct runs *runs, struct run_group *group, const char *lines)
{
	STRLIST(commands);
	strlist_split(&commands, lines, "\n;|&");
	CLEANUP(flag_sets_deinit) struct flag_sets sets = { 0 };
	for (size_t i = 0; i < commands.count; i++)
		add_command(&sets, commands.items[i]);
	note_set(runs, group, "replay flags", &sets.work, TRAIT_OF_WORK);
	note_set(runs, group, "profiling flags", &sets.profiling, TRAIT_OF_PROFILING);
}
