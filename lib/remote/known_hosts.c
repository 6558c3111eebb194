#include "remote/known_hosts.h"

#include "base/path.h"
#include "base/text.h"
#include "remote/patterns.h"

#include <fcntl.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <sys/file.h>
#include <sys/stat.h>

#define HASH_MARK "|1|"

void known_hosts_deinit(struct known_hosts *known)
{
	for (size_t i = 0; i < known->count; i++)
		public_key_deinit(&known->keys[i].key);
	free(known->keys);
}

static char *hashed_name(const char *name, struct wire salt)
{
	unsigned char hash[SHA_DIGEST_LENGTH] = { 0 };
	HMAC(EVP_sha1(), salt.at, (int)salt.length, wire_of_text(name).at, strlen(name), hash,
	     NULL);
	AUTO_FREE char *salt_text = base64_encode(salt);
	AUTO_FREE char *hash_text = base64_encode((struct wire){ hash, sizeof(hash) });
	return xasprintf(HASH_MARK "%s|%s", salt_text, hash_text);
}

static bool is_about(const char *hosts, const char *name)
{
	const char *salt_text = text_after(hosts, HASH_MARK);
	if (!salt_text)
		return pattern_list_matches(hosts, name);
	STRBUF(salt);
	if (!base64_decode(salt_text, strcspn(salt_text, "|"), &salt))
		return false;
	AUTO_FREE char *hashed = hashed_name(name, wire_of(&salt));
	return !strcmp(hashed, hosts);
}

static void read_line(struct known_hosts *known, char *line, struct known_key entry)
{
	char *rest = NULL;
	const char *word = strtok_r(line, " \t", &rest);
	if (word && *word == '@') {
		entry.kind = strcmp(word, "@revoked") ? KNOWN_AS_AUTHORITY : KNOWN_AS_REVOKED;
		if (entry.kind == KNOWN_AS_AUTHORITY && strcmp(word, "@cert-authority"))
			return;
		word = strtok_r(NULL, " \t", &rest);
	}
	if (word && *word != '#' && is_about(word, known->name) &&
	    public_key_parse_line(rest, &entry.key))
		*ARRAY_PUSH(known->keys, known->count) = entry;
}

void known_hosts_read_stream(struct known_hosts *known, FILE *stream, const char *file)
{
	AUTO_FREE char *line = NULL;
	size_t size = 0;
	for (int number = 1; getline(&line, &size, stream) > 0; number++) {
		bool has_bom = text_after(line, "\xef\xbb\xbf");
		read_line(known, line + (has_bom ? 3 : 0),
			  (struct known_key){ .file = file, .line = number });
	}
}

void known_hosts_read(struct known_hosts *known, const char *file)
{
	FILE *stream = fopen(file, "re");
	if (!stream)
		return;
	known_hosts_read_stream(known, stream, file);
	fclose(stream);
}

const struct known_key *known_hosts_find(const struct known_hosts *known, enum known_as kind,
					 const struct wire *plain)
{
	for (size_t i = 0; i < known->count; i++) {
		const struct known_key *entry = &known->keys[i];
		if (entry->kind == kind && (!plain || public_key_is(&entry->key, *plain)))
			return entry;
	}
	return NULL;
}

struct error *known_hosts_record(const char *file, const char *name, bool hash_name,
				 const struct public_key *key)
{
	AUTO_FREE char *dir = path_dir(file);
	if (!path_is_dir(dir)) {
		TRY(path_make_dirs(dir));
		chmod(dir, 0700);
	}
	AUTO_CLOSE int fd = open(file, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0)
		return error_errno("%s", file);

	unsigned char salt[SHA_DIGEST_LENGTH] = { 0 };
	RAND_bytes(salt, sizeof(salt));
	AUTO_FREE char *hosts =
		hash_name ? hashed_name(name, (struct wire){ salt, sizeof(salt) }) : xstrdup(name);
	AUTO_FREE char *key_text = public_key_line(wire_of(&key->plain));

	flock(fd, LOCK_EX);
	char last = '\n';
	off_t size = lseek(fd, 0, SEEK_END);
	bool mid_line = size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
	if (dprintf(fd, "%s%s %s\n", mid_line ? "\n" : "", hosts, key_text) < 0)
		return error_errno("%s", file);
	return NULL;
}
