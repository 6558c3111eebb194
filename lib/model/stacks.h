/*
 * Samples of a program's call stacks, as a tree: the top, a node for each name of a thread, and
 * below those a node for each distinct chain of calls. A sample only adds to the node of its leaf,
 * so memory follows the distinct stacks, and neither the order nor the times of samples are kept.
 *
 * A reader interns functions, steps from a thread down to the leaf, and adds the weight there. No
 * step can fail: stacks_check() says at the end whether all of it fitted.
 */
#pragma once

#include "base/error.h"
#include "base/names.h"

#define STACKS_TOP 0 /* the node above the threads */
#define STACKS_MAX_NODES (1u << 25)
#define STACKS_MAX_FUNCTIONS (1u << 22)
#define STACKS_MAX_SUM (INT64_MAX / 4) /* of samples, or of weights */

#define KERNEL_LIBRARY "[kernel]"
#define GENERATED_LIBRARY "[generated]"
#define UNKNOWN_LIBRARY "[unknown]"
#define DELETED_MARK " (deleted)" /* after a path */

enum code_kind {
	CODE_USER, /* of a program or a library */
	CODE_KERNEL,
	CODE_GENERATED, /* at run time, as by a JIT compiler */
	CODE_THREAD,	/* no code: the name of a thread, at the root of its stacks */
};

struct stack_function {
	/* Tidied. All code of one library that has no name is one function, called after the
	 * library: "[libfoo.so.1]", "[kernel]", "[generated]", "[unknown]". */
	const char *name;
	const char *library; /* a file's name without its directory; "" if the capture gives none */
	enum code_kind kind;
	bool named;
	bool inlined; /* into the function of the node above */
};

struct stack_node {
	uint32_t parent;   /* always less than its own number */
	uint32_t function; /* not set for STACKS_TOP */
	int64_t samples;   /* whose leaf it is; 0 throughout if a file gives only weights */
	int64_t weight;	   /* their sum of periods: see @in_ns */
};

/* Zero stands for "not known" throughout. */
struct stack_facts {
	char event[64]; /* "cpu-clock", without modifiers such as ":u" */
	bool in_ns;	/* weights are CPU time; else they are counts of the event or of samples */
	bool kernel_hidden; /* the kernel's time was not sampled */
	bool copied;	    /* stacks were unwound from copies, and not by frame pointers */
	bool cut_off;
	int64_t lost; /* samples */
	/* Of the samples whose stacks were examined, those that reach a thread's first function. */
	int64_t examined, rooted;

	/* Of the pass that was sampled, and not taken from the samples. */
	int64_t user_ns, system_ns; /* CPU time */
	int64_t elapsed_ns;
	int64_t frames; /* the work that it did */
	/* It was stopped after a time, so the work that it did depends on its speed. */
	bool fixed_duration;
};

struct stacks {
	struct stack_facts facts;
	struct stack_function *functions;
	size_t function_count;
	struct stack_node *nodes;
	size_t node_count;
	int64_t samples, weight; /* of all nodes */

	/* The rest is private. */
	struct names keys; /* one for each function */
	struct names libraries;
	uint32_t *slots; /* nodes by parent and function; open addressing, 0 where free */
	size_t slot_count;
	const char *excess; /* what did not fit */
};

struct stacks *stacks_create(void);
void stacks_destroy(struct stacks *stacks);
DEFINE_AUTO(stacks)

/* A frame as a capture describes it. Neither text needs a NUL. */
struct frame_name {
	const char *name; /* demangled; empty or "[unknown]" where there is none */
	size_t name_length;
	/* A path, or what perf has in its place: "[kernel.kallsyms]", "/tmp/perf-12.map", "//anon".
	 * May be empty. */
	const char *library;
	size_t library_length;
	enum code_kind kind; /* CODE_USER leaves it to what @library shows */
	bool inlined;
};

/* Whether the memory that the kernel calls @name holds code made at run time: it is anonymous, or
 * a temporary file, whose name would differ in each run. */
bool mapping_is_generated(const char *name, size_t length);

/* Interns a function. It costs a few hashes, so keep the result where an address repeats. */
uint32_t stacks_function(struct stacks *stacks, struct frame_name frame);
/* What gives @function again, for other stacks. */
struct frame_name frame_name_of(const struct stack_function *function);

/* The node at the root of a thread's stacks. Threads of one name share it. */
uint32_t stacks_thread(struct stacks *stacks, const char *name, size_t length);
/* The node of @function when called from @parent, which must not be STACKS_TOP. */
uint32_t stacks_child(struct stacks *stacks, uint32_t parent, uint32_t function);
/* Neither may be negative. A sample that has no frame is added to its thread. */
void stacks_add(struct stacks *stacks, uint32_t node, int64_t samples, int64_t weight);
/* The last two in one, for a whole stack below @thread. Returns the leaf's node. */
uint32_t stacks_add_stack(struct stacks *stacks, uint32_t thread, const uint32_t *leaf_first,
			  size_t depth, int64_t samples, int64_t weight);

/* Fails if a limit was passed while it was filled. The caller adds the file's name. */
MUST_CHECK struct error *stacks_check(const struct stacks *stacks);

static inline const struct stack_function *stacks_function_at(const struct stacks *stacks,
							      uint32_t node)
{
	return &stacks->functions[stacks->nodes[node].function];
}

/* For each node, the sums of its own and all below it. The caller frees them. */
struct stack_total {
	int64_t samples, weight;
};
struct stack_total *stacks_totals(const struct stacks *stacks);
