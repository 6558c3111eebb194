#include "remote/host_keys.h"

#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

static const struct {
	enum ssh_keytypes_e type;
	const char *algorithms;
} key_types[] = {
	{ SSH_KEYTYPE_ED25519, "ssh-ed25519" },
	{ SSH_KEYTYPE_ECDSA_P256, "ecdsa-sha2-nistp256" },
	{ SSH_KEYTYPE_ECDSA_P384, "ecdsa-sha2-nistp384" },
	{ SSH_KEYTYPE_ECDSA_P521, "ecdsa-sha2-nistp521" },
	{ SSH_KEYTYPE_RSA, "rsa-sha2-512,rsa-sha2-256" },
};

/* What the files hold for a hop, and how that bears on the key that was shown. */
struct on_file {
	ssh_key shown;	/* may be NULL */
	unsigned types; /* a bit for each type of key */
	bool matches;
	const char *revoked_in, *other_in; /* file names */
	int other_line;
};

static void read_entry(const struct hop *hop, const char *file, int number, char *line,
		       struct on_file *found)
{
	for (char *tab; (tab = strchr(line, '\t'));)
		*tab = ' ';
	line = text_trim(line);
	const char *revoked = text_after(line, "@revoked ");
	struct ssh_knownhosts_entry *entry = NULL;
	if (!*line || *line == '#' || (*line == '@' && !revoked) ||
	    ssh_known_hosts_parse_line(hop->key_name, revoked ? revoked : line, &entry) != SSH_OK)
		return;

	bool same =
		found->shown && !ssh_key_cmp(entry->publickey, found->shown, SSH_KEY_CMP_PUBLIC);
	if (revoked) {
		found->revoked_in = same ? file : found->revoked_in;
	} else {
		found->types |= 1U << ssh_key_type(entry->publickey);
		found->matches |= same;
		if (!same && !found->other_in) {
			found->other_in = file;
			found->other_line = number;
		}
	}
	ssh_knownhosts_entry_free(entry);
}

static struct on_file look_up(const struct hop *hop, ssh_key shown)
{
	struct on_file found = { .shown = shown };
	for (size_t i = 0; i < hop->known_hosts_files.count; i++) {
		const char *file = hop->known_hosts_files.items[i];
		FILE *stream = fopen(file, "re");
		if (!stream)
			continue;
		AUTO_FREE char *line = NULL;
		size_t size = 0;
		for (int number = 1; getline(&line, &size, stream) > 0; number++) {
			bool has_bom = text_after(line, "\xef\xbb\xbf");
			read_entry(hop, file, number, line + (has_bom ? 3 : 0), &found);
		}
		fclose(stream);
	}
	return found;
}

static bool policy_is(const struct hop *hop, const char *policy)
{
	return !strcmp(text_or(hop->login->host_key_policy, "accept-new"), policy);
}

char *host_keys_algorithms(const struct hop *hop)
{
	unsigned known = policy_is(hop, "off") ? 0 : look_up(hop, NULL).types;
	STRLIST(names);
	for (int wanted = 1; wanted >= 0; wanted--) {
		for (size_t i = 0; i < ARRAY_SIZE(key_types); i++) {
			if ((int)(known >> key_types[i].type & 1) != wanted)
				continue;
			strlist_add(&names, key_types[i].algorithms);
			if (key_types[i].type == SSH_KEYTYPE_RSA && hop->login->allow_sha1)
				strlist_add(&names, "ssh-rsa");
		}
	}
	return strlist_join(&names, ",");
}

static char *fingerprint(ssh_key key)
{
	unsigned char *hash = NULL;
	size_t length;
	if (ssh_get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &length))
		return xstrdup("unknown");
	char *text = ssh_get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, length);
	ssh_clean_pubkey_hash(&hash);
	return text;
}

static struct error *file_key(const struct hop *hop, ssh_key key, const char *file)
{
	AUTO_FREE char *dir = path_dir(file);
	if (!path_is_dir(dir)) {
		TRY(path_make_dirs(dir));
		chmod(dir, 0700);
	}
	AUTO_FREE char *base64 = NULL;
	AUTO_CLOSE int fd = open(file, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0 || ssh_pki_export_pubkey_base64(key, &base64) != SSH_OK)
		return error_errno("cannot record the host key in %s", file);

	flock(fd, LOCK_EX);
	char last = '\n';
	off_t size = lseek(fd, 0, SEEK_END);
	bool mid_line = size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
	if (dprintf(fd, "%s%s %s %s\n", mid_line ? "\n" : "", hop->key_name,
		    ssh_key_type_to_char(ssh_key_type(key)), base64) < 0)
		return error_errno("cannot record the host key in %s", file);
	return NULL;
}

static struct error *judge(const struct hop *hop, ssh_key key)
{
	struct on_file found = look_up(hop, key);
	AUTO_FREE char *print = fingerprint(key);
	const char *file = text_or(hop->known_hosts_files.items[0], "/dev/null");
	if (found.revoked_in)
		return error_new("the host key %s is revoked in %s", print, found.revoked_in);
	if (found.matches)
		return NULL;
	if (found.other_in) {
		char *const words[] = { "ssh-keygen", "-R", (char *)hop->key_name, "-f",
					(char *)found.other_in };
		STRBUF(command);
		shell_add_words(&command, words, ARRAY_SIZE(words));
		return error_new(
			"the host key has changed: it is now %s, not the one at %s:%d. No credentials were sent.\n"
			"If the board was reflashed, forget the old key with:\n  %s",
			print, found.other_in, found.other_line, command.data);
	}
	if (policy_is(hop, "strict"))
		return error_new("the host key %s is not in %s, and hostKeyPolicy is strict. "
				 "Log in once with accept-new, or add the key under the name %s",
				 print, file, hop->key_name);
	TRY(file_key(hop, key, file));
	log_note("Recorded the new host key of %s (%s) in %s", hop->key_name, print, file);
	return NULL;
}

struct error *host_keys_verify(const struct hop *hop, ssh_session session)
{
	if (policy_is(hop, "off"))
		return NULL;
	ssh_key key = NULL;
	if (ssh_get_server_publickey(session, &key) != SSH_OK)
		return error_new("the server showed no host key");
	struct error *err = judge(hop, key);
	ssh_key_free(key);
	return err;
}
