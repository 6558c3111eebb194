/*
 * Fuzz targets: one for each parser, all in one program that picks its target by name. Two engines
 * drive them: libFuzzer for `make fuzz`, and a seeded mutator for the tests.
 *
 * A target must not crash, hang, leak or take much memory, whatever its input, and checks what it
 * can of the result with REQUIRE(). Targets run in a directory of their own, which is also HOME.
 */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"
#include "report/report.h"

#include "../unit/seeded.h"

/* An input may stand for several files, with this between them. */
#define PART_MARK "\n--8<--\n"
#define MAX_PARTS 4

struct sample {
	struct strbuf parts[MAX_PARTS]; /* those from @count on are empty */
	size_t count;
	uint64_t seed; /* follows from the bytes */
	bool thorough; /* try every console command, rather than a few */
	const struct target *target;
};

struct target {
	const char *name;
	/* An error means that the input was refused, which is no finding. */
	struct error *(*run)(struct sample *sample);
	const struct format *formats[2]; /* of a target for one kind of capture */
};

/* Each ends with a row of zeros. */
extern const struct target capture_targets[], settings_targets[], board_targets[];

/* Makes the directory, and enters it. If there is no such target, lists them all and exits. */
const struct target *fuzz_begin(const char *name);

/* Returns whether the input was accepted. */
bool fuzz_run(const struct target *target, const void *bytes, size_t length, bool thorough);

/* Changes a number, a line or a byte of @input. */
void fuzz_mutate(struct strbuf *input, uint64_t *seed);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* Writes a file, and returns @path. What lies in FILES is removed before the next input. */
#define FILES "files"
const char *fuzz_save(const char *path, const struct strbuf *bytes);

/* For text that may name files to read or write: leaves it no way out of the directory. */
void fuzz_confine(struct strbuf *text);

/* Renders @report in one of the formats, and checks that its text has stayed text. */
void fuzz_render(const struct report *report, uint64_t *seed);

struct session;

/* Runs a console command, and renders its result. */
struct error *fuzz_command(struct session *session, const char *line, uint64_t *seed);

/* Runs commands that apply to what is open, with options drawn from their tables. */
void fuzz_commands(struct session *session, struct sample *sample);
