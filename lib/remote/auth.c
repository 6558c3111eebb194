#include "remote/auth.h"

#include "base/text.h"
#include "remote/login_attempt.h"
#include "remote/patterns.h"
#include "remote/prompt.h"

#define MAX_QUESTION_ROUNDS 10
#define PASSWORD_METHODS ((int)(SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE))

static const struct login_method {
	int bit;
	const char *name;
	enum ssh_keyword keyword;
	bool is_missing; /* in boardprof */
} methods[] = {
	{ SSH_AUTH_METHOD_PUBLICKEY, "publickey", OPTION_PUBKEY_LOGIN },
	{ SSH_AUTH_METHOD_PASSWORD, "password", OPTION_PASSWORD_LOGIN },
	{ SSH_AUTH_METHOD_INTERACTIVE, "keyboard-interactive", OPTION_INTERACTIVE_LOGIN },
	{ SSH_AUTH_METHOD_PUBLICKEY, "smart card", OPTION_PKCS11_PROVIDER, true },
	{ SSH_AUTH_METHOD_GSSAPI_MIC, "GSSAPI", OPTION_GSSAPI_LOGIN, true },
	{ SSH_AUTH_METHOD_HOSTBASED, "host-based", OPTION_HOSTBASED_LOGIN, true },
};

/* The line that rules the method out, or NULL. */
static const char *forbidden_by(const struct ssh_options *options,
				const struct login_method *method)
{
	if (option_is(options, method->keyword, "no"))
		return option_place(options, method->keyword);
	const char *preferred = text_or(option_text(options, OPTION_PREFERRED_METHODS), "*");
	return pattern_list_matches(preferred, method->name)
		       ? NULL
		       : option_place(options, OPTION_PREFERRED_METHODS);
}

int login_methods(struct login_attempt *attempt, int wanted)
{
	if (attempt->link_failed)
		return 0;
	return ssh_userauth_list(attempt->session, NULL) & attempt->safe_methods & wanted;
}

bool login_accepted(struct login_attempt *attempt, int result, const char *what, const char *which)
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

const char *login_secret(struct login_attempt *attempt, const char *named, const char *ours)
{
	if (!named)
		return attempt->hop->is_target ? getenv(ours) : NULL;
	AUTO_FREE char *note = xasprintf("$%s is not set", named);
	if (!getenv(named) && !strlist_has(&attempt->tried, note))
		strlist_add(&attempt->tried, note);
	return getenv(named);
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
			if (!answer && !option_is_on(&attempt->hop->options, OPTION_BATCH_MODE))
				answer = typed =
					prompt_ask(echo, "(%s) %s", attempt->hop->label, question);
			ssh_userauth_kbdint_setanswer(session, i, text_or(answer, ""));
			secret_free(typed);
		}
		result = ssh_userauth_kbdint(session, NULL, NULL);
	}
	return result;
}

static bool try_password(struct login_attempt *attempt, const char *password, int allowed)
{
	if (!password || !login_methods(attempt, allowed & PASSWORD_METHODS))
		return false;
	attempt->has_sent_password = true;
	int result = SSH_AUTH_DENIED;
	if (login_methods(attempt, allowed & SSH_AUTH_METHOD_PASSWORD))
		result = ssh_userauth_password(attempt->session, NULL, password);
	if (result == SSH_AUTH_DENIED &&
	    login_methods(attempt, allowed & SSH_AUTH_METHOD_INTERACTIVE))
		result = answer_questions(attempt, password);
	return login_accepted(attempt, result, "the password", "");
}

static bool try_known_password(struct login_attempt *attempt)
{
	const struct login_config *login = attempt->hop->login;
	const char *from_env = login_secret(attempt, login->password_env, "BOARDPROF_PASSWORD");
	bool config_first = login->password && !(login->password_env && from_env);
	bool is_configured = login->password || login->password_env;
	return !attempt->has_sent_password &&
	       try_password(attempt,
			    text_or(attempt->hop->typed_password,
				    config_first ? login->password : from_env),
			    is_configured ? PASSWORD_METHODS : attempt->allowed_methods);
}

static bool ask_password(struct login_attempt *attempt)
{
	struct hop *hop = attempt->hop;
	int tries = option_number(&hop->options, OPTION_PASSWORD_PROMPTS, PROMPT_TRIES);
	for (int try = 0; try < tries && hop_may_ask(hop); try++) {
		if (!login_methods(attempt, attempt->allowed_methods & PASSWORD_METHODS))
			return false;
		secret_free(hop->typed_password);
		hop->typed_password = prompt_ask(false, "Password for %s: ", hop->label);
		if (!hop->typed_password)
			return false;
		if (try_password(attempt, hop->typed_password, attempt->allowed_methods))
			return true;
	}
	return false;
}

/* The lines that kept us from a way in which the server offers, or that ask for one we lack. */
static void note_lines(struct login_attempt *attempt)
{
	const struct ssh_options *options = &attempt->hop->options;
	for (const struct login_method *each = methods; each < methods + ARRAY_SIZE(methods);
	     each++) {
		if (!login_methods(attempt, each->bit))
			continue;
		if (each->is_missing && option_is_on(options, each->keyword))
			strlist_addf(&attempt->tried,
				     "%s asks for a %s login, which boardprof lacks",
				     option_place(options, each->keyword), each->name);
		else if (!each->is_missing && forbidden_by(options, each))
			strlist_addf(&attempt->tried, "%s rules out a %s login",
				     forbidden_by(options, each), each->name);
	}
	if (attempt->offered.count && option_text(options, OPTION_USER_KEY_ALGORITHMS))
		strlist_addf(&attempt->tried, "%s says which keys count",
			     option_place(options, OPTION_USER_KEY_ALGORITHMS));
}

static struct error *explain_failure(struct login_attempt *attempt)
{
	/* A server that has heard enough wrong answers says so and hangs up. A link just ends. */
	const char *cause = ssh_get_error(attempt->session);
	if (attempt->link_failed && !attempt->traffic.in_packets)
		return error_of(ERROR_LINK, "the connection failed during the login: %s", cause);
	if (attempt->link_failed)
		strlist_addf(&attempt->tried, "it ended with \"%s\"", cause);
	note_lines(attempt);
	AUTO_FREE char *tried = strlist_join(&attempt->tried, "; ");
	return error_new(
		"login failed: %s. Check the user name (USER@BOARD), and give a key that the board accepts (-i, publicKeyFilepath or ssh-agent; ssh-copy-id installs one)%s",
		text_or(tried, "no key or password was at hand"),
		login_methods(attempt, PASSWORD_METHODS)
			? " or a password (passwordEnv, or BOARDPROF_PASSWORD)"
			: "");
}

struct error *auth_log_in(struct hop *hop, ssh_session session, bool is_in_doubt)
{
	/* The password comes again for a server that takes it only after a key. */
	static bool (*const steps[])(struct login_attempt *) = {
		login_try_configured_key,
		try_known_password,
		login_try_identity_files,
		login_try_agent,
		login_ask_passphrases,
		try_known_password,
		ask_password,
	};
	/* This also makes the server list its methods. */
	int result = ssh_userauth_none(session, NULL);
	struct login_attempt attempt = {
		hop,
		session,
		.safe_methods = is_in_doubt ? ~PASSWORD_METHODS : ~0,
		.link_failed = result == SSH_AUTH_ERROR || result == SSH_AUTH_AGAIN,
	};
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
		if (!methods[i].is_missing && !forbidden_by(&hop->options, &methods[i]))
			attempt.allowed_methods |= methods[i].bit;
	login_prepare_keys(&attempt);

	bool in = result == SSH_AUTH_SUCCESS;
	ssh_set_counters(session, NULL, &attempt.traffic);
	for (size_t i = 0; i < ARRAY_SIZE(steps) && !in; i++)
		in = steps[i](&attempt);
	ssh_set_counters(session, NULL, NULL);

	hop->has_logged_in |= in;
	struct error *err = in ? NULL : explain_failure(&attempt);
	agent_destroy(attempt.agent);
	public_keys_deinit(&attempt.certificates);
	strlist_deinit(&attempt.offered);
	strlist_deinit(&attempt.tried);
	strlist_deinit(&attempt.locked_keys);
	return err;
}
