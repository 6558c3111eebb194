#include "remote/revoked_keys.h"

#include "base/shell.h"
#include "base/text.h"
#include "io/textfile.h"
#include "remote/certificate.h"
#include "remote/command.h"

#define KRL_MAGIC "SSHKRL\n"

/* Only OpenSSH writes a KRL, so whoever has one has the program that reads it. */
static struct error *is_in_krl(const char *path, const struct public_key *key, bool *listed)
{
	AUTO_FREE char *line = public_key_line(wire_of(&key->whole));
	STRBUF(script);
	shell_assign(&script, "key", line);
	shell_assign(&script, "list", path);
	strbuf_adds(&script, "echo \"$key\" | ssh-keygen -Q -f \"$list\" /dev/stdin");
	AUTO(board) *here = board_create_local();
	COMMAND(command, .script = script.data);
	struct error *err = command_run(here, &command);
	*listed = command.status == 1;
	if (!*listed)
		return error_prefix(err, "%s: ssh-keygen cannot read this KRL", path);
	error_destroy(err);
	return NULL;
}

static struct error *is_in_list(const char *path, const struct public_key *key, bool *listed)
{
	AUTO_FREE char *text = NULL;
	TRY(textfile_read(path, &text));
	char *rest = text;
	for (int number = 1; rest && !*listed; number++) {
		const char *line = text_trim(strsep(&rest, "\n"));
		if (!*line || *line == '#')
			continue;
		PUBLIC_KEY(revoked);
		if (!public_key_parse_line(line, &revoked))
			return error_new("%s:%d: expected a public key", path, number);
		*listed = public_key_is(&revoked, wire_of(&key->plain)) ||
			  public_key_is(&revoked, certificate_authority(key));
	}
	return NULL;
}

struct error *revoked_keys_check(const char *path, const struct public_key *key)
{
	STRBUF(bytes);
	TRY(textfile_read_bytes(path, TEXTFILE_MAX_BYTES, &bytes));
	bool listed = false;
	TRY((strcmp(strbuf_text(&bytes), KRL_MAGIC) ? is_in_list : is_in_krl)(path, key, &listed));
	AUTO_FREE char *print = public_key_fingerprint(key);
	return listed ? error_new("the host key %s is revoked in %s", print, path) : NULL;
}
