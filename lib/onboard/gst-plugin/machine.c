#include "onboard/gst-plugin/machine.h"

#include "base/clock.h"
#include "onboard/gst-plugin/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_CPUS 8192
#define MAX_OPEN_GAUGES 32

int64_t machine_clock_ns(clockid_t clock)
{
	struct timespec now;
	return clock_gettime(clock, &now) ? -1 : now.tv_sec * NS_PER_S + now.tv_nsec;
}

static int open_schedstat(int tid)
{
	char path[64];
	g_snprintf(path, sizeof(path), "/proc/self/task/%d/schedstat", tid);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static int64_t read_cpu_wait_ns(int fd)
{
	char text[96];
	ssize_t length = pread(fd, text, sizeof(text) - 1, 0);
	text[MAX(length, 0)] = '\0';
	const char *rest = strchr(text, ' ');
	return rest ? strtoll(rest, NULL, 10) : -1;
}

int64_t machine_cpu_wait_ns(int tid)
{
	int fd = open_schedstat(tid);
	if (fd < 0)
		return -1;
	int64_t waited_ns = read_cpu_wait_ns(fd);
	close(fd);
	return waited_ns;
}

/* Opening costs far more than reading. But an application with hundreds of threads must not run out
 * of descriptors on our account. */
static atomic_int open_gauges;

void cpu_wait_gauge_init(struct cpu_wait_gauge *gauge)
{
	struct stat status;
	*gauge = (struct cpu_wait_gauge){ (int)syscall(SYS_gettid), -1 };
	if (++open_gauges <= MAX_OPEN_GAUGES)
		gauge->fd = open_schedstat(gauge->tid);
	if (gauge->fd < 0)
		open_gauges--;
	else if (!fstat(gauge->fd, &status))
		gauge->inode = status.st_ino;
}

/* The application may have closed it, and got its number for a file of its own. */
void cpu_wait_gauge_deinit(struct cpu_wait_gauge *gauge)
{
	struct stat status;
	if (gauge->fd < 0)
		return;
	if (!fstat(gauge->fd, &status) && status.st_ino == gauge->inode)
		close(gauge->fd);
	open_gauges--;
}

int64_t cpu_wait_gauge_read(const struct cpu_wait_gauge *gauge)
{
	int error = errno;
	int64_t waited_ns =
		gauge->fd < 0 ? machine_cpu_wait_ns(gauge->tid) : read_cpu_wait_ns(gauge->fd);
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
