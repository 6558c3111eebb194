#include "remote/openssh_config.h"

#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "io/textfile.h"

#include <fnmatch.h>
#include <glob.h>

#define BLANKS " \t\r"
#define MAX_INCLUDE_DEPTH 16

struct ssh_config_reader {
	const char *alias;
	const char *include_dir;
	struct host_settings *settings;
	bool *has_place; /* the error names a line already, in a file that was included */
	int depth;
	bool applies; /* the current Host or Match block is for this host */
};

void host_settings_deinit(struct host_settings *settings)
{
	free(settings->host_name);
	free(settings->user);
	free(settings->key_alias);
	free(settings->identities_only);
	free(settings->proxy);
	strlist_deinit(&settings->identity_files);
	strlist_deinit(&settings->known_hosts_files);
}

static void split_words(const char *text, struct strlist *words)
{
	while (*(text += strspn(text, BLANKS)) && *text != '#') {
		STRBUF(word);
		for (char quote = 0; *text && (quote || !strchr(BLANKS, *text)); text++) {
			if (quote ? *text == quote : *text == '"' || *text == '\'')
				quote = quote ? 0 : *text;
			else
				strbuf_addc(&word, *text);
		}
		strlist_add(words, strbuf_text(&word));
	}
}

static bool matches(const struct strlist *patterns, const char *name)
{
	bool found = false;
	for (size_t i = 0; i < patterns->count; i++) {
		const char *pattern = patterns->items[i];
		bool negated = *pattern == '!';
		if (fnmatch(pattern + negated, name, FNM_CASEFOLD))
			continue;
		if (negated)
			return false;
		found = true;
	}
	return found;
}

/* A block with a condition that is not about the host's name, such as exec, is passed over. */
static bool match_applies(const struct ssh_config_reader *reader, const struct strlist *words)
{
	for (size_t i = 0; i < words->count; i++) {
		bool negated = *words->items[i] == '!';
		const char *condition = words->items[i] + negated, *name = NULL;
		if (!strcasecmp(condition, "all") && !negated)
			continue;
		if (!strcasecmp(condition, "host"))
			name = text_or(reader->settings->host_name, reader->alias);
		else if (!strcasecmp(condition, "originalhost"))
			name = reader->alias;
		if (!name || ++i == words->count) {
			log_detail("Passing over \"Match %s\" in the SSH configuration", condition);
			return false;
		}
		STRLIST(patterns);
		strlist_split(&patterns, words->items[i], ",");
		if (matches(&patterns, name) == negated)
			return false;
	}
	return true;
}

static struct error *read_file(struct ssh_config_reader reader, const char *path);

static struct error *include(struct ssh_config_reader reader, const struct strlist *patterns)
{
	if (++reader.depth > MAX_INCLUDE_DEPTH)
		return error_new("Include is nested more than %d deep; does a file include itself?",
				 MAX_INCLUDE_DEPTH);
	struct error *err = NULL;
	for (size_t i = 0; i < patterns->count && !err; i++) {
		AUTO_FREE char *expanded = path_expand_home(patterns->items[i]);
		AUTO_FREE char *pattern = path_join(reader.include_dir, expanded);
		glob_t found = { 0 };
		glob(pattern, 0, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc && !err; j++)
			if (!path_is_dir(found.gl_pathv[j]))
				err = read_file(reader, found.gl_pathv[j]);
		globfree(&found);
	}
	return err;
}

/* The first value found for a setting wins. */
static struct error *apply(struct host_settings *settings, const char *keyword, const char *rest,
			   const struct strlist *words)
{
	const struct {
		const char *keyword;
		char **value;
	} texts[] = {
		{ "HostName", &settings->host_name },
		{ "User", &settings->user },
		{ "HostKeyAlias", &settings->key_alias },
		{ "IdentitiesOnly", &settings->identities_only },
		{ "ProxyJump", &settings->proxy },
	};
	const char *value = words->items[0];
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (!strcasecmp(keyword, texts[i].keyword) && !*texts[i].value)
			*texts[i].value = xstrdup(value);

	if (!strcasecmp(keyword, "ProxyCommand") && !settings->proxy) {
		settings->proxy = xstrdup(rest);
		settings->proxy_is_command = true;
	} else if (!strcasecmp(keyword, "IdentityFile")) {
		strlist_add(&settings->identity_files, value);
	} else if (!strcasecmp(keyword, "UserKnownHostsFile") &&
		   !settings->known_hosts_files.count) {
		strlist_add_all(&settings->known_hosts_files, words);
	} else if (!strcasecmp(keyword, "Port") && !settings->port) {
		int64_t port;
		if (!text_to_int(value, &port) || port < 1 || port > 65535)
			return error_new("expected a port, found \"%s\"", value);
		settings->port = (int)port;
	}
	return NULL;
}

static struct error *read_line(struct ssh_config_reader *reader, char *line)
{
	line = text_trim(line);
	size_t length = strcspn(line, BLANKS "=");
	AUTO_FREE char *keyword = xstrndup(line, length);
	const char *rest = line + length + strspn(line + length, BLANKS "=");
	STRLIST(words);
	split_words(rest, &words);
	if (*keyword == '#' || !words.count)
		return NULL;

	if (!strcasecmp(keyword, "Host"))
		reader->applies = matches(&words, reader->alias);
	else if (!strcasecmp(keyword, "Match"))
		reader->applies = match_applies(reader, &words);
	else if (reader->applies && !strcasecmp(keyword, "Include"))
		return include(*reader, &words);
	else if (reader->applies)
		return apply(reader->settings, keyword, rest, &words);
	return NULL;
}

static struct error *read_file(struct ssh_config_reader reader, const char *path)
{
	AUTO_FREE char *text = NULL;
	TRY(textfile_read(path, &text));
	char *rest = text;
	for (int number = 1; rest; number++) {
		struct error *err = read_line(&reader, strsep(&rest, "\n"));
		if (err && !*reader.has_place)
			err = error_prefix(err, "%s:%d", path, number);
		*reader.has_place = err;
		TRY(err);
	}
	return NULL;
}

struct error *openssh_config_read(const char *path, const char *alias,
				  struct host_settings *settings)
{
	AUTO_FREE char *user_dir = path_expand_home("~/.ssh");
	struct ssh_config_reader reader = { alias, user_dir, settings, &(bool){ false },
					    .applies = true };
	if (path)
		return strcmp(path, "none") ? read_file(reader, path) : NULL;

	AUTO_FREE char *user_file = path_join(user_dir, "config");
	if (path_exists(user_file))
		TRY(read_file(reader, user_file));
	reader.include_dir = "/etc/ssh";
	return access("/etc/ssh/ssh_config", R_OK) ? NULL
						   : read_file(reader, "/etc/ssh/ssh_config");
}
