#include "report/graphviz.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "report/render.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define TIME_LIMIT_S 30
#define POLL_NS (5 * NS_PER_MS)

bool graphviz_is_installed(void)
{
	AUTO_FREE char *program = path_find_program("dot");
	return program;
}

void graphviz_add_text(struct strbuf *dot, const char *text)
{
	STRBUF(escaped);
	markup_add_text(&escaped, text);
	for (const char *at = strbuf_text(&escaped); *at; at++) {
		if (*at == '\\')
			strbuf_addc(dot, '\\');
		strbuf_addc(dot, *at == '\n' ? ' ' : *at);
	}
}

/* Files in memory stand for its three streams, so that neither side can block the other. */
struct streams {
	int fds[3];
};

static void streams_close(struct streams *streams)
{
	for (size_t i = 0; i < ARRAY_SIZE(streams->fds); i++)
		cleanup_close(&streams->fds[i]);
}

static void read_all(int fd, struct strbuf *bytes)
{
	char block[16 << 10];
	off_t offset = 0;
	for (ssize_t got; (got = pread(fd, block, sizeof(block), offset)) > 0; offset += got)
		strbuf_add(bytes, block, got);
}

static struct error *start(const struct streams *streams, const char *format, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_adddup2(&actions, streams->fds[fd], fd);
	AUTO_FREE char *option = xasprintf("-T%s", format);
	errno = posix_spawnp(child, "dot", &actions, NULL, (char *[]){ "dot", option, NULL },
			     environ);
	struct error *err = errno ? error_errno("cannot run Graphviz's dot") : NULL;
	posix_spawn_file_actions_destroy(&actions);
	return err;
}

static struct error *await(pid_t child, int *status)
{
	int64_t deadline_ns = clock_now_ns() + TIME_LIMIT_S * NS_PER_S;
	for (pid_t ended; (ended = waitpid(child, status, WNOHANG)) != child;) {
		if (ended < 0)
			return error_errno("cannot wait for Graphviz's dot");
		struct error *err = interrupt_sleep(POLL_NS);
		if (!err && clock_now_ns() > deadline_ns)
			err = error_of(ERROR_TIMEOUT, "Graphviz's dot took more than %d s",
				       TIME_LIMIT_S);
		if (err) {
			kill(child, SIGKILL);
			while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
				continue;
			return err;
		}
	}
	return interrupt_check();
}

struct error *graphviz_render(const char *dot, const char *format, struct strbuf *picture)
{
	CLEANUP(streams_close) struct streams streams = { { -1, -1, -1 } };
	for (size_t i = 0; i < ARRAY_SIZE(streams.fds); i++) {
		if ((streams.fds[i] = memfd_create("dot", MFD_CLOEXEC)) < 0)
			return error_errno("cannot make a file for Graphviz");
	}
	size_t length = strlen(dot);
	if (pwrite(streams.fds[STDIN_FILENO], dot, length, 0) != (ssize_t)length)
		return error_errno("cannot write the graph for Graphviz");
	pid_t child;
	int status;
	TRY(start(&streams, format, &child));
	TRY(await(child, &status));
	if (status) {
		STRBUF(complaint);
		read_all(streams.fds[STDERR_FILENO], &complaint);
		const char *said = text_or(strbuf_text(&complaint), "it gave no reason");
		return error_new("Graphviz's dot failed: %.*s", (int)MIN(strcspn(said, "\n"), 200),
				 said);
	}
	read_all(streams.fds[STDOUT_FILENO], picture);
	return NULL;
}
