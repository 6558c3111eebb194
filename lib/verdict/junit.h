/* The JUnit XML that CI servers read: one suite, with a case for each thing that is judged. */
#pragma once

#include "base/strlist.h"
#include "verdict/judge.h"
#include "verdict/verdict.h"

enum junit_result {
	JUNIT_PASSED,
	JUNIT_FAILURE,
	JUNIT_ERROR,
	JUNIT_SKIPPED,
	JUNIT_RESULTS
};

/* A zeroed struct is an empty suite. */
struct junit_suite {
	struct strbuf cases;
	size_t total, counts[JUNIT_RESULTS];
};

struct junit_case {
	const char *side, *name;
	enum junit_result result;
	const char *message, *details;
	const struct judgement *judgement; /* may be NULL */
	const char *metric;		   /* the same */
};

/* With a gate, the file agrees with the exit status. Without, what crashes is still no skip. */
enum junit_result junit_result_of(const struct verdict_options *options, enum gate gate,
				  enum outcome outcome, bool broken);
void junit_add_case(struct junit_suite *suite, struct junit_case test);
/* For what is missing as a whole. */
void junit_add_gap(struct junit_suite *suite, const struct verdict_options *options,
		   const char *name, const char *gap);

/* Frees the suite too. */
MUST_CHECK struct error *junit_save(struct junit_suite *suite, const char *baseline,
				    const struct strlist *warnings, const char *path);
