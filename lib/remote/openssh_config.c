#include "remote/openssh_config.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "config/defaults.h"
#include "io/textfile.h"
#include "remote/patterns.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define MAX_INCLUDE_DEPTH 16
#define SYSTEM_DIR "/etc/ssh"

/* The files are read twice if they ask for it. The second time, the host has its HostName. */
struct ssh_config_pass {
	const struct ssh_query *query;
	struct ssh_options *options;
	struct arena arena;
	const char *final_host; /* NULL in the first pass */
	bool wants_final;
	bool has_place; /* the error names a line already, in a file that was included */
};

struct ssh_config_reader {
	struct ssh_config_pass *pass;
	const char *include_dir;
	int depth;
	bool applies;	       /* the current Host or Match block is for this host... */
	const char *undecided; /* ...unless this condition of it, which we cannot judge, is false */
};

static const char *lower_case(struct arena *arena, const char *text)
{
	char *copy = arena_strdup(arena, text);
	for (char *at = copy; *at; at++)
		*at = tolower((unsigned char)*at);
	return copy;
}

struct error *openssh_config_resolve(const struct ssh_query *query,
				     const struct ssh_options *options, struct arena *arena,
				     struct ssh_tokens *tokens)
{
	const char *user = text_or(option_text(options, OPTION_USER), local_user_name());
	const char *alias = option_text(options, OPTION_HOST_KEY_ALIAS);
	*tokens = (struct ssh_tokens){
		.typed_host = query->host,
		.host = query->host,
		.user = arena_strdup(arena, text_or(query->user, user)),
		.port = query->port ? query->port
				    : option_number(options, OPTION_PORT, DEFAULT_PORT),
		.key_alias = alias ? lower_case(arena, alias) : NULL,
		.jump = option_is_on(options, OPTION_PROXY_JUMP)
				? option_text(options, OPTION_PROXY_JUMP)
				: NULL,
	};
	STRBUF(host);
	TRY(error_prefix(ssh_tokens_expand(tokens,
					   text_or(option_text(options, OPTION_HOST_NAME), "%h"),
					   TOKENS_IN_TEXT, &host),
			 "%s", option_place(options, OPTION_HOST_NAME)));
	/* An IPv6 address may end in the name of an interface. */
	const char *name = strbuf_text(&host);
	tokens->host = strchr(name, ':') ? arena_strdup(arena, name) : lower_case(arena, name);
	return NULL;
}

static struct error *resolve(struct ssh_config_pass *pass, struct ssh_tokens *tokens)
{
	TRY(openssh_config_resolve(pass->query, pass->options, &pass->arena, tokens));
	tokens->host = text_or(pass->final_host, tokens->host);
	return NULL;
}

/* As in ssh, it keeps our terminal and stderr: such commands fetch certificates, and may ask. */
static struct error *run_condition(const struct ssh_tokens *tokens, const char *pattern,
				   bool runs_nothing, bool *holds)
{
	STRBUF(command);
	TRY(ssh_tokens_expand(tokens, pattern, TOKENS_IN_COMMAND, &command));
	*holds = false;
	if (runs_nothing)
		return NULL;
	posix_spawn_file_actions_t files;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	char *const argv[] = { (char *)text_or(getenv("SHELL"), "/bin/sh"), "-c",
			       (char *)strbuf_text(&command), NULL };
	pid_t pid;
	errno = posix_spawn(&pid, argv[0], &files, NULL, argv, environ);
	struct error *err = errno ? error_errno("cannot start %s", argv[0]) : NULL;
	posix_spawn_file_actions_destroy(&files);
	TRY(err);

	int how = 0;
	while (waitpid(pid, &how, 0) < 0) {
		if (errno != EINTR)
			return error_errno("cannot wait for the command");
		TRY(interrupt_check());
	}
	if (!WIFEXITED(how))
		return error_first(interrupt_check(), error_new("the command was killed"));
	*holds = !WEXITSTATUS(how);
	return NULL;
}

/* What a condition's patterns are compared with; NULL if we cannot tell. */
static const char *subject_of(const struct ssh_config_pass *pass, const struct ssh_tokens *tokens,
			      const char *condition)
{
	const char *const subjects[][2] = {
		{ "host", tokens->host },
		{ "originalhost", tokens->typed_host },
		{ "user", tokens->user },
		{ "localuser", local_user_name() },
		{ "tagged", text_or(option_text(pass->options, OPTION_TAG), "") },
		{ "sessiontype", "exec" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
		if (!strcasecmp(condition, subjects[i][0]))
			return subjects[i][1];
	return NULL;
}

static struct error *read_match(struct ssh_config_reader *reader, const struct strlist *words)
{
	struct ssh_config_pass *pass = reader->pass;
	struct ssh_tokens tokens;
	TRY(resolve(pass, &tokens));
	for (char **word = words->items; *word; word++) {
		bool negated = **word == '!', holds = true;
		char *argument = *word + negated;
		const char *condition = strsep(&argument, "=");
		bool is_final = !strcasecmp(condition, "final");
		if (is_final || !strcasecmp(condition, "canonical")) {
			pass->wants_final |= is_final;
			holds = pass->final_host;
		} else if (strcasecmp(condition, "all")) {
			if (!argument && !(argument = *++word))
				return error_new("expected a value after \"%s\"", condition);
			const char *subject = subject_of(pass, &tokens, condition);
			if (subject) {
				holds = pattern_list_matches(argument, subject);
			} else if (strcasecmp(condition, "exec")) {
				reader->undecided = arena_strdup(&pass->arena, condition);
				continue;
			} else if (reader->applies && !reader->undecided) {
				TRY(run_condition(&tokens, argument, pass->query->runs_nothing,
						  &holds));
			} else {
				continue;
			}
		}
		reader->applies &= holds != negated;
	}
	return NULL;
}

/* Whoever can write such a file can run commands as us. */
static struct error *check_owner(const char *path)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	mode_t others = S_IWOTH | (status.st_gid == getgid() ? 0 : S_IWGRP);
	if ((status.st_uid && status.st_uid != getuid()) || status.st_mode & others)
		return error_new("%s: other users can change this file, so ssh refuses it too",
				 path);
	return NULL;
}

static struct error *read_file(struct ssh_config_reader reader, const char *path);

static struct error *include(struct ssh_config_reader reader, const char *name)
{
	if (++reader.depth > MAX_INCLUDE_DEPTH)
		return error_new("it is nested more than %d deep; does a file include itself?",
				 MAX_INCLUDE_DEPTH);
	struct ssh_tokens tokens;
	STRBUF(expanded);
	TRY(resolve(reader.pass, &tokens));
	TRY(ssh_tokens_expand(&tokens, name, TOKENS_IN_PATH, &expanded));
	AUTO_FREE char *pattern = path_join(reader.include_dir, strbuf_text(&expanded));
	CLEANUP(globfree) glob_t found = { 0 };
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (path_is_dir(found.gl_pathv[i]))
			continue;
		TRY(check_owner(found.gl_pathv[i]));
		TRY(read_file(reader, found.gl_pathv[i]));
	}
	return NULL;
}

static struct error *read_line(struct ssh_config_reader *reader, const char *keyword,
			       const char *rest, const char *place)
{
	struct ssh_config_pass *pass = reader->pass;
	STRLIST(words);
	ssh_options_split(rest, &words);
	bool is_host = !strcasecmp(keyword, "Host"), is_include = !strcasecmp(keyword, "Include");
	if (is_host || !strcasecmp(keyword, "Match")) {
		if (!words.count)
			return error_new("expected a value");
		reader->undecided = NULL;
		reader->applies = !is_host || patterns_match(&words, text_or(pass->final_host,
									     pass->query->host));
		return is_host ? NULL : read_match(reader, &words);
	}
	if (!reader->applies)
		return NULL;
	if (reader->undecided && (is_include || ssh_options_want(pass->options, keyword)))
		return error_new("boardprof cannot tell whether \"Match %s\" holds for this line",
				 reader->undecided);
	if (!is_include)
		return ssh_options_take(pass->options, keyword, rest, place);
	for (size_t i = 0; i < words.count; i++)
		TRY(include(*reader, words.items[i]));
	return NULL;
}

static struct error *read_file(struct ssh_config_reader reader, const char *path)
{
	AUTO_FREE char *text = NULL;
	TRY(textfile_read(path, &text));
	char *lines = text;
	for (int number = 1; lines; number++) {
		const char *line = text_trim(strsep(&lines, "\n"));
		if (!*line || *line == '#')
			continue;
		size_t length = strcspn(line, " \t=");
		AUTO_FREE char *keyword = xstrndup(line, length);
		AUTO_FREE char *place = xasprintf("%s:%d: %s", path, number, keyword);
		struct error *err = read_line(&reader, keyword,
					      line + length + strspn(line + length, " \t="), place);
		if (err && !reader.pass->has_place)
			err = error_prefix(err, "%s", place);
		reader.pass->has_place = err;
		TRY(err);
	}
	return NULL;
}

static struct error *read_files(struct ssh_config_pass *pass)
{
	AUTO_FREE char *user_dir = path_expand_home("~/.ssh");
	struct ssh_config_reader reader = { pass, user_dir, .applies = true };
	const char *path = pass->query->file;
	if (path)
		return strcmp(path, "none") ? read_file(reader, path) : NULL;

	AUTO_FREE char *user_file = path_join(user_dir, "config");
	TRY(check_owner(user_file));
	if (path_exists(user_file))
		TRY(read_file(reader, user_file));
	reader.include_dir = SYSTEM_DIR;
	return access(SYSTEM_DIR "/ssh_config", R_OK) ? NULL
						      : read_file(reader, SYSTEM_DIR "/ssh_config");
}

static struct error *read_once_or_twice(struct ssh_config_pass *pass)
{
	TRY(read_files(pass));
	if (!pass->wants_final && !option_is_on(pass->options, OPTION_CANONICALIZE))
		return NULL;
	struct ssh_tokens tokens;
	TRY(resolve(pass, &tokens));
	pass->final_host = tokens.host;
	/* The name is settled: a HostName that only the second pass finds comes too late. */
	TRY(ssh_options_take(pass->options, "HostName", "%h", ""));
	return read_files(pass);
}

struct error *openssh_config_read(const struct ssh_query *query, struct ssh_options *options)
{
	struct ssh_config_pass pass = { query, options };
	struct error *err = read_once_or_twice(&pass);
	arena_deinit(&pass.arena);
	return err;
}
