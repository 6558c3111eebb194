/* What shows that a recording was made here, where it gives no build-id to compare. */
#include "symbols/finding.h"

#include "io/textfile.h"

#include <fcntl.h>
#include <link.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define MAX_NOTES_BYTES (1 << 20)

bool is_recorded_host(const struct recorded_machine *machine)
{
	struct utsname own;
	return !uname(&own) && !strcmp(own.nodename, machine->host) &&
	       !strcmp(own.release, machine->release);
}

bool runs_recorded_kernel(const struct binaries *binaries)
{
	const struct build_id *recorded = &binaries->kernel->identity.id;
	if (!recorded->length)
		return is_recorded_host(&binaries->machine);
	STRBUF(notes);
	error_destroy(textfile_read_bytes("/sys/kernel/notes", MAX_NOTES_BYTES, &notes));
	struct build_id own = build_id_in_notes(strbuf_text(&notes), notes.length);
	return build_id_equal(&own, recorded);
}

/* A linker makes a new file, which often gets the number of the old one, but never its generation.
 * A copy over the old file keeps both, and shows in the time. */
bool is_recorded_inode(const struct binary *binary, const struct recorded_machine *machine)
{
	struct stat status;
	if (stat(binary->path, &status) || !S_ISREG(status.st_mode) ||
	    status.st_ino != binary->identity.inode || status.st_ctime > machine->ended)
		return false;
	AUTO_CLOSE int fd = open(binary->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	long generation = 0;
	return !binary->identity.generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (uint32_t)generation == (uint32_t)binary->identity.generation;
}

const void *own_vdso(size_t *size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (header)
		*size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return header;
}
