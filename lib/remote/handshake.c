#include "remote/handshake.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/thread.h"
#include "remote/algorithms.h"
#include "remote/auth.h"
#include "remote/host_keys.h"

#include <errno.h>
#include <fcntl.h>
#include <libssh/callbacks.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>

/* What libssh reports between getting the server's algorithms and having chosen among them. */
#define PROGRESS_CHOOSING_ALGORITHMS 0.6F

/* Returns an errno value. */
static int connect_in_time(int fd, const struct addrinfo *address, int64_t timeout_ns)
{
	if (connect(fd, address->ai_addr, address->ai_addrlen) && errno != EINPROGRESS)
		return errno;
	int64_t deadline_ns = clock_now_ns() + timeout_ns;
	while (poll(&(struct pollfd){ fd, POLLOUT }, 1, 100) <= 0)
		if (interrupt_count() || clock_now_ns() > deadline_ns)
			return ETIMEDOUT;
	int code = 0;
	getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){ sizeof(code) });
	return code;
}

struct error *handshake_dial(const struct hop *hop, int64_t timeout_ns, int *out)
{
	char port[16];
	snprintf(port, sizeof(port), "%d", hop->address.port);
	struct addrinfo *addresses;
	int code = getaddrinfo(hop->address.host, port,
			       &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &addresses);
	if (code)
		return error_of(ERROR_LINK, "cannot find the host: %s", gai_strerror(code));

	*out = -1;
	for (const struct addrinfo *each = addresses; each && *out < 0; each = each->ai_next) {
		int fd = socket(each->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
		code = fd < 0 ? errno : connect_in_time(fd, each, timeout_ns);
		if (code)
			cleanup_close(&fd);
		else
			*out = fd;
	}
	freeaddrinfo(addresses);
	if (*out < 0)
		return error_first(interrupt_check(),
				   error_of(ERROR_LINK, "cannot connect: %s", strerror(code)));

	/* Little unsent data in the kernel, so that a heartbeat does not queue behind an upload. */
	setsockopt(*out, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){ 256 << 10 }, sizeof(int));
	setsockopt(*out, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return NULL;
}

static void set_options(ssh_session session, const struct hop *hop, int64_t timeout_ns)
{
	/* We connect, read the user's files and check the host key ourselves. */
	ssh_options_set(session, SSH_OPTIONS_PROCESS_CONFIG, &(bool){ false });
	ssh_options_set(session, SSH_OPTIONS_HOST, "board");
	ssh_options_set(session, SSH_OPTIONS_SSH_DIR, "/nonexistent");
	ssh_options_set(session, SSH_OPTIONS_KNOWNHOSTS, "/dev/null");
	ssh_options_set(session, SSH_OPTIONS_GLOBAL_KNOWNHOSTS, "/dev/null");

	ssh_options_set(session, SSH_OPTIONS_USER, hop->address.user);
	ssh_options_set(session, SSH_OPTIONS_TIMEOUT, &(long){ timeout_ns / NS_PER_S });
}

static struct error *set_algorithms(ssh_session session, const struct hop *hop,
				    const struct strlist *host_key_algorithms)
{
	static const struct {
		enum ssh_keyword keyword;
		enum ssh_options_e option;
	} lists[] = {
		{ OPTION_KEX_ALGORITHMS, SSH_OPTIONS_KEY_EXCHANGE },
		{ OPTION_CIPHERS, SSH_OPTIONS_CIPHERS_C_S },
		{ OPTION_CIPHERS, SSH_OPTIONS_CIPHERS_S_C },
		{ OPTION_MACS, SSH_OPTIONS_HMAC_C_S },
		{ OPTION_MACS, SSH_OPTIONS_HMAC_S_C },
		{ OPTION_HOST_KEY_ALGORITHMS, SSH_OPTIONS_HOSTKEYS },
		{ OPTION_USER_KEY_ALGORITHMS, SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES },
	};
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		enum ssh_keyword keyword = lists[i].keyword;
		STRLIST(names);
		if (keyword == OPTION_HOST_KEY_ALGORITHMS)
			host_keys_plain_algorithms(hop, host_key_algorithms, &names);
		else
			TRY(algorithms_choose(hop, keyword, &names));
		AUTO_FREE char *list = strlist_join(&names, ",");
		if (ssh_options_set(session, lists[i].option, list))
			return error_new(
				"%s: this libssh has none of %s",
				text_or(option_place(&hop->options, keyword), "algorithms"), list);
	}
	return NULL;
}

static void note_progress(void *progress, float share)
{
	*(float *)progress = share;
}

/* libssh has one code for all failures. How far it had come, and when, tells them apart. */
static struct error *agree_on_keys(const struct hop *hop, ssh_session session, int64_t timeout_ns)
{
	float progress = 0;
	struct ssh_callbacks_struct callbacks = { .userdata = &progress,
						  .connect_status_function = note_progress };
	static struct ssh_callbacks_struct none = { .size = sizeof(none) };
	ssh_callbacks_init(&callbacks);
	ssh_set_callbacks(session, &callbacks);
	int64_t start_ns = clock_now_ns();
	int result = ssh_connect(session);
	ssh_set_callbacks(session, &none);
	if (result == SSH_OK)
		return NULL;

	const char *cause = ssh_get_error(session);
	if (progress == PROGRESS_CHOOSING_ALGORITHMS) {
		struct error *err = error_new("no algorithm in common: %s", cause);
		if (!hop->login->allow_sha1)
			err = error_append(err, ". For a server that has only SHA-1, set allowSha1 "
						"(or -allow-sha1)");
		return algorithms_explain(hop, err);
	}
	bool timed_out = clock_now_ns() - start_ns > timeout_ns - NS_PER_S;
	return error_of(timed_out ? ERROR_LINK : ERROR_BUSY, "no SSH handshake: %s", cause);
}

static struct error *connect_and_log_in(struct hop *hop, ssh_session session, int64_t timeout_ns)
{
	TRY(agree_on_keys(hop, session, timeout_ns));
	bool is_in_doubt = false;
	TRY(host_keys_verify(hop, session, &is_in_doubt));
	return auth_log_in(hop, session, is_in_doubt);
}

struct interrupt_watch {
	int socket, done_fd;
};

/* libssh's blocking calls sit out a signal, but not the loss of their socket. */
static void *cut_on_interrupt(void *argument)
{
	const struct interrupt_watch *watch = argument;
	while (poll(&(struct pollfd){ watch->done_fd, POLLIN }, 1, 100) <= 0)
		if (interrupt_count())
			shutdown(watch->socket, SHUT_RDWR);
	return NULL;
}

struct error *handshake_log_in(struct hop *hop, const struct strlist *host_key_algorithms,
			       int socket, int64_t timeout_ns, ssh_session *out)
{
	AUTO_CLOSE int done_fd = eventfd(0, EFD_CLOEXEC);
	int copy = done_fd < 0 ? -1 : fcntl(socket, F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		return error_errno("cannot start a session");
	fcntl(copy, F_SETFL, O_NONBLOCK);
	ssh_session session = ssh_new();
	set_options(session, hop, timeout_ns);
	ssh_options_set(session, SSH_OPTIONS_FD, &copy); /* closed by ssh_free() */

	pthread_t watcher =
		thread_start(cut_on_interrupt, &(struct interrupt_watch){ socket, done_fd });
	struct error *err = set_algorithms(session, hop, host_key_algorithms);
	if (!err)
		err = connect_and_log_in(hop, session, timeout_ns);
	eventfd_write(done_fd, 1);
	pthread_join(watcher, NULL);
	if (!err) {
		*out = session;
		return NULL;
	}
	ssh_free(session);
	return error_first(interrupt_check(), err);
}
