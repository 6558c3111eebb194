#include "remote/auth.h"

#include "base/path.h"
#include "base/text.h"
#include "remote/prompt.h"

#include <errno.h>

#define PROMPT_TRIES 3
#define MAX_QUESTION_ROUNDS 10

struct login_attempt {
	struct hop *hop;
	ssh_session session;
	struct strlist tried;	    /* what was refused or unusable, for the error */
	struct strlist locked_keys; /* need a passphrase that we do not have */
	bool link_failed;
	struct ssh_counter_struct traffic; /* since the last answer to a credential */
};

static bool server_takes(struct login_attempt *attempt, int methods)
{
	return !attempt->link_failed && (ssh_userauth_list(attempt->session, NULL) & methods);
}

static bool accepted(struct login_attempt *attempt, int result, const char *what, const char *which)
{
	if (result == SSH_AUTH_ERROR || result == SSH_AUTH_AGAIN)
		attempt->link_failed = true;
	else if (result != SSH_AUTH_SUCCESS)
		strlist_addf(&attempt->tried, "%s%s was %s", what, which,
			     result == SSH_AUTH_PARTIAL ? "not enough" : "refused");
	if (!attempt->link_failed)
		attempt->traffic.in_packets = 0;
	return result == SSH_AUTH_SUCCESS;
}

/* A secret from the variable that the config names, or for the board itself from our own. */
static const char *secret_from_env(struct login_attempt *attempt, const char *named,
				   const char *ours)
{
	const char *secret = named ? getenv(named) : attempt->hop->is_target ? getenv(ours) : NULL;
	if (named && !secret)
		strlist_addf(&attempt->tried, "$%s is not set", named);
	return secret;
}

/* libssh calls this only for an encrypted key, which is how we tell one from a wrong file. */
static int note_locked(const char *prompt, char *buffer, size_t length, int echo, int verify,
		       void *locked)
{
	(void)prompt, (void)buffer, (void)length, (void)echo, (void)verify;
	*(bool *)locked = true;
	return -1;
}

static ssh_key load_key(const char *path, const char *passphrase, bool *locked)
{
	ssh_key key = NULL;
	ssh_pki_import_privkey_file(path, passphrase, note_locked, locked, &key);
	return key;
}

static bool offer_key(struct login_attempt *attempt, ssh_key key, const char *path)
{
	int result = ssh_userauth_publickey(attempt->session, NULL, key);
	if (result == SSH_AUTH_DENIED && attempt->hop->login->allow_sha1 &&
	    ssh_key_type(key) == SSH_KEYTYPE_RSA) { /* some servers announce SHA-2, yet refuse it */
		ssh_options_set(attempt->session, SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES,
				"ssh-ed25519,ecdsa-sha2-nistp256,ssh-rsa");
		result = ssh_userauth_publickey(attempt->session, NULL, key);
	}
	ssh_key_free(key);
	return accepted(attempt, result, "the key ", path);
}

static bool try_key_file(struct login_attempt *attempt, const char *path)
{
	if (!server_takes(attempt, SSH_AUTH_METHOD_PUBLICKEY))
		return false;
	if (access(path, R_OK)) {
		strlist_addf(&attempt->tried, "the key %s: %s", path, strerror(errno));
		return false;
	}
	bool locked = false;
	ssh_key key = load_key(path, NULL, &locked);
	const char *passphrase = NULL;
	if (locked)
		passphrase = text_or(attempt->hop->typed_passphrase,
				     secret_from_env(attempt, attempt->hop->login->passphrase_env,
						     "BOARDPROF_PASSPHRASE"));
	if (passphrase)
		key = load_key(path, passphrase, &locked);
	if (key)
		return offer_key(attempt, key, path);

	if (locked)
		strlist_add(&attempt->locked_keys, path);
	strlist_addf(&attempt->tried, "%s %s", path,
		     passphrase ? "was not unlocked by the passphrase"
		     : locked	? "needs a passphrase (use ssh-agent, or set BOARDPROF_PASSPHRASE)"
				: "is not a private key");
	return false;
}

static int answer_questions(struct login_attempt *attempt, const char *password)
{
	ssh_session session = attempt->session;
	int result = ssh_userauth_kbdint(session, NULL, NULL);
	for (int round = 0; result == SSH_AUTH_INFO && round < MAX_QUESTION_ROUNDS; round++) {
		for (int i = 0; i < ssh_userauth_kbdint_getnprompts(session); i++) {
			/* The first hidden question is taken to ask for the password. */
			char echo = 0, *typed = NULL;
			const char *question = ssh_userauth_kbdint_getprompt(session, i, &echo);
			const char *answer = echo ? NULL : TAKE(password);
			if (!answer)
				answer = typed =
					prompt_ask(echo, "(%s) %s", attempt->hop->label, question);
			ssh_userauth_kbdint_setanswer(session, i, text_or(answer, ""));
			secret_free(typed);
		}
		result = ssh_userauth_kbdint(session, NULL, NULL);
	}
	return result;
}

static bool try_password(struct login_attempt *attempt, const char *password)
{
	if (!password ||
	    !server_takes(attempt, SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE))
		return false;
	int result = SSH_AUTH_DENIED;
	if (server_takes(attempt, SSH_AUTH_METHOD_PASSWORD))
		result = ssh_userauth_password(attempt->session, NULL, password);
	if (result == SSH_AUTH_DENIED && server_takes(attempt, SSH_AUTH_METHOD_INTERACTIVE))
		result = answer_questions(attempt, password);
	return accepted(attempt, result, "the password", "");
}

static bool try_configured_key(struct login_attempt *attempt)
{
	const char *path = attempt->hop->login->key_file;
	return path && try_key_file(attempt, path);
}

static bool try_known_password(struct login_attempt *attempt)
{
	const struct hop *hop = attempt->hop;
	const char *from_env =
		secret_from_env(attempt, hop->login->password_env, "BOARDPROF_PASSWORD");
	bool config_first = hop->login->password && !(hop->login->password_env && from_env);
	return try_password(attempt, text_or(hop->typed_password,
					     config_first ? hop->login->password : from_env));
}

static bool try_identity_files(struct login_attempt *attempt)
{
	const struct strlist *files = &attempt->hop->identity_files;
	for (size_t i = 0; i < files->count; i++)
		if (try_key_file(attempt, files->items[i]))
			return true;
	return false;
}

static bool try_agent(struct login_attempt *attempt)
{
	if (text_is_empty(getenv("SSH_AUTH_SOCK")) ||
	    !server_takes(attempt, SSH_AUTH_METHOD_PUBLICKEY) ||
	    (attempt->hop->identities_only && !attempt->locked_keys.count))
		return false;
	return accepted(attempt, ssh_userauth_agent(attempt->session, NULL),
			"every key of ssh-agent", "");
}

static bool try_default_keys(struct login_attempt *attempt)
{
	static const char *const names[] = { "~/.ssh/id_ed25519", "~/.ssh/id_ecdsa",
					     "~/.ssh/id_rsa" };
	if (attempt->hop->login->key_file || attempt->hop->identity_files.count)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		AUTO_FREE char *path = path_expand_home(names[i]);
		if (path_exists(path) && try_key_file(attempt, path))
			return true;
	}
	return false;
}

static void remember(char **secret, char *typed)
{
	secret_free(*secret);
	*secret = typed;
}

static bool ask_passphrases(struct login_attempt *attempt)
{
	struct hop *hop = attempt->hop;
	for (size_t i = 0; i < attempt->locked_keys.count && !attempt->link_failed; i++) {
		const char *path = attempt->locked_keys.items[i];
		ssh_key key = NULL;
		for (int try = 0; try < PROMPT_TRIES && !key; try++) {
			remember(&hop->typed_passphrase,
				 prompt_ask(false, "Passphrase for %s: ", path));
			if (text_is_empty(hop->typed_passphrase))
				break;
			key = load_key(path, hop->typed_passphrase, &(bool){ false });
		}
		if (key && offer_key(attempt, key, path))
			return true;
	}
	return false;
}

static bool ask_password(struct login_attempt *attempt)
{
	struct hop *hop = attempt->hop;
	for (int try = 0; try < PROMPT_TRIES; try++) {
		if (!server_takes(attempt, SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE))
			return false;
		remember(&hop->typed_password, prompt_ask(false, "Password for %s: ", hop->label));
		if (!hop->typed_password)
			return false;
		if (try_password(attempt, hop->typed_password))
			return true;
	}
	return false;
}

/* What has worked once is not in doubt, and nobody may be there when a reconnect is refused. */
static bool ask_the_user(struct login_attempt *attempt)
{
	return !attempt->hop->has_logged_in && (ask_passphrases(attempt) || ask_password(attempt));
}

static struct error *explain_failure(struct login_attempt *attempt)
{
	/* A server that has heard enough wrong answers says so and hangs up. A link just ends. */
	const char *cause = ssh_get_error(attempt->session);
	if (attempt->link_failed && !attempt->traffic.in_packets)
		return error_of(ERROR_LINK, "the connection failed during the login: %s", cause);
	if (attempt->link_failed)
		strlist_addf(&attempt->tried, "the server hung up (%s)", cause);
	AUTO_FREE char *tried = strlist_join(&attempt->tried, "; ");
	bool takes_password =
		server_takes(attempt, SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE);
	return error_new(
		"login failed: %s. Check the user name (USER@BOARD), and give a key that the board accepts (-i, publicKeyFilepath or ssh-agent; ssh-copy-id installs one)%s",
		text_or(tried, "no key or password was at hand"),
		takes_password ? " or a password (passwordEnv, or BOARDPROF_PASSWORD)" : "");
}

struct error *auth_log_in(struct hop *hop, ssh_session session)
{
	static bool (*const steps[])(struct login_attempt *) = {
		try_configured_key, try_known_password, try_identity_files,
		try_agent,	    try_default_keys,	ask_the_user,
	};
	/* This also makes the server list its methods. */
	int result = ssh_userauth_none(session, NULL);
	struct login_attempt attempt = {
		hop, session, .link_failed = result == SSH_AUTH_ERROR || result == SSH_AUTH_AGAIN
	};
	bool in = result == SSH_AUTH_SUCCESS;
	ssh_set_counters(session, NULL, &attempt.traffic);
	for (size_t i = 0; i < ARRAY_SIZE(steps) && !in; i++)
		in = steps[i](&attempt);
	ssh_set_counters(session, NULL, NULL);

	hop->has_logged_in |= in;
	struct error *err = in ? NULL : explain_failure(&attempt);
	strlist_deinit(&attempt.tried);
	strlist_deinit(&attempt.locked_keys);
	return err;
}
