#include "remote/prompt.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <termios.h>

static char *read_line(int terminal)
{
	while (!interrupt_count()) {
		if (poll(&(struct pollfd){ terminal, POLLIN }, 1, 100) <= 0)
			continue;
		char line[4096];
		ssize_t length = read(terminal, line, sizeof(line));
		char *answer =
			length > 0 ? xstrndup(line, length - (line[length - 1] == '\n')) : NULL;
		explicit_bzero(line, sizeof(line));
		return answer;
	}
	return NULL;
}

char *prompt_ask(bool echo, const char *format, ...)
{
	AUTO_CLOSE int terminal = isatty(STDIN_FILENO) ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
	if (terminal < 0 || tcgetpgrp(terminal) != getpgrp())
		return NULL;
	STRBUF(question);
	STRBUF_ADD_ARGS(&question, format);
	STRBUF(shown);
	strbuf_add_printable(&shown, strbuf_text(&question));

	log_pause();
	struct termios before = { 0 };
	tcgetattr(terminal, &before);
	struct termios quiet = before;
	if (!echo)
		quiet.c_lflag = (quiet.c_lflag & ~ECHO) | ECHONL;
	tcsetattr(terminal, TCSAFLUSH, &quiet);
	dprintf(terminal, "%s", strbuf_text(&shown));
	char *answer = read_line(terminal);
	tcsetattr(terminal, TCSANOW, &before);
	log_resume();
	return answer;
}

void secret_free(char *secret)
{
	if (secret)
		explicit_bzero(secret, strlen(secret));
	free(secret);
}
