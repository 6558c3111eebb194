#include "onboard/gst-plugin/machine.h"

#include "base/clock.h"
#include "onboard/gst-plugin/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_CPUS 8192

int64_t machine_clock_ns(clockid_t clock)
{
	struct timespec now;
	return clock_gettime(clock, &now) ? -1 : now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* The file is not kept open: an application with hundreds of threads would run out of descriptors.
 */
int64_t machine_cpu_wait_ns(int tid)
{
	int error = errno;
	char text[96], path[64] = "/proc/thread-self/schedstat";
	if (tid)
		g_snprintf(path, sizeof(path), "/proc/self/task/%d/schedstat", tid);
	ssize_t length = 0;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = read(fd, text, sizeof(text) - 1);
		close(fd);
	}
	text[MAX(length, 0)] = '\0';
	const char *rest = strchr(text, ' ');
	int64_t waited_ns = rest ? strtoll(rest, NULL, 10) : -1;
	errno = error;
	return waited_ns;
}

struct cpu {
	int64_t busy, all;
};

/* From the numbers of a line of /proc/stat. Those after steal repeat parts of user and nice. */
static struct cpu parse_cpu(char *numbers)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IOWAIT,
		IRQ,
		SOFTIRQ,
		STEAL
	};
	struct cpu cpu = { 0 };
	for (int column = USER; column <= STEAL; column++) {
		int64_t ticks = g_ascii_strtoll(numbers, &numbers, 10);
		cpu.all += ticks;
		cpu.busy += column == IDLE || column == IOWAIT ? 0 : ticks;
	}
	return cpu;
}

void machine_sample_cpus(int64_t now_ns, int64_t span_ns)
{
	static GArray *cpus;
	g_autofree char *text = NULL;
	if (!g_file_get_contents("/proc/stat", &text, NULL, NULL))
		return;
	if (!cpus)
		cpus = g_array_new(FALSE, TRUE, sizeof(struct cpu));
	for (char *line = text; (line = strstr(line, "\ncpu"));) {
		guint64 number = g_ascii_strtoull(line + strlen("\ncpu"), &line, 10);
		if (number >= MAX_CPUS)
			continue;
		if (number >= cpus->len)
			g_array_set_size(cpus, number + 1);
		struct cpu *before = &g_array_index(cpus, struct cpu, number),
			   now = parse_cpu(line);
		/* The count of iowait can go back. */
		int64_t all = now.all - before->all, busy = CLAMP(now.busy - before->busy, 0, all);
		if (span_ns && before->all && all > 0) {
			RECORD_SAFELY(CPU, now_ns, number, busy, all);
			if (output_logs)
				output_log("cpuusage, number=(uint)%u, load=(double)%s;",
					   (unsigned)number, LOG_REAL(100.0 * busy / all));
		}
		*before = now;
	}
}

int64_t machine_resident_bytes(void)
{
	g_autofree char *text = NULL;
	if (!g_file_get_contents("/proc/self/statm", &text, NULL, NULL) || !strchr(text, ' '))
		return GSTREC_UNKNOWN;
	return g_ascii_strtoll(strchr(text, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

void machine_sample_process(int64_t now_ns, int64_t span_ns)
{
	static int64_t before_ns;
	int64_t cpu_ns = machine_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	if (span_ns)
		RECORD_SAFELY(TICK, now_ns, span_ns, cpu_ns - before_ns, machine_resident_bytes());
	before_ns = cpu_ns;
}
