#include "report/picture.h"

#include "base/path.h"
#include "base/text.h"
#include "io/output.h"
#include "report/canvas.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>

struct error *picture_save(const struct plot *plot, const char *path)
{
	const char *ending = text_or(strrchr(path, '.'), "");
	STRBUF(bytes);
	if (!strcasecmp(ending, ".svg"))
		plot_add_svg(&bytes, plot);
	else if (!strcasecmp(ending, ".png"))
		TRY(error_prefix(plot_add_png(&bytes, plot), "%s", path));
	else
		return error_new("%s: the name of a plot must end in .png or .svg", path);
	return output_save(path, bytes.data, bytes.length);
}

/* In a grandchild with its own session, which needs no waiting for and outlives Ctrl-C. */
static void start_detached(char *const argv[])
{
	pid_t child = fork();
	if (child) {
		while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
			continue;
		return;
	}
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null >= 0 && setsid() >= 0 && fork() == 0) {
		for (int fd = 0; fd <= STDERR_FILENO; fd++)
			dup2(null, fd);
		execv(argv[0], argv);
	}
	_exit(0);
}

void picture_show(const char *path)
{
	static const char *const viewers[] = { "display", "xdg-open", "google-chrome" };
	if (text_is_empty(getenv("DISPLAY")) && text_is_empty(getenv("WAYLAND_DISPLAY")))
		return;

	/* An absolute path cannot be taken for an option. */
	AUTO_FREE char *file = realpath(path, NULL);
	for (size_t i = 0; file && i < ARRAY_SIZE(viewers); i++) {
		AUTO_FREE char *viewer = path_find_program(viewers[i]);
		if (viewer) {
			start_detached((char *[]){ viewer, file, NULL });
			return;
		}
	}
}
