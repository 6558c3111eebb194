/*
 * A console command is a constant row, and so is each of its options. Parsing, help and Tab
 * completion all come from these rows. A command computes, and fills a report; it prints nothing.
 *
 *	static const struct command_option option_file = {
 *		.name = "file", .type = OPTION_FILE, .argument = "FILE.html",
 *		.positional = true, .required = true, .help = "where the page goes",
 *	};
 *	const struct command flame_command = {
 *		.name = "flame", .summary = "draw the spans", .help = "...",
 *		.options = OPTIONS(&option_file), .needs = PART_BIT(PART_SPANS), .run = run_flame,
 *	};
 */
#pragma once

#include "measures/causes.h"
#include "model/view.h"
#include "report/columns.h"
#include "results/capture.h"

#include <stdint.h>

struct pattern;

/* Both ends belong to it. Its unit is the part's: frames, or nanoseconds. */
struct range {
	int64_t first, last;
};
#define RANGE_ALL ((struct range){ INT64_MIN, INT64_MAX })

static inline bool range_is_all(struct range range)
{
	return range.first == INT64_MIN && range.last == INT64_MAX;
}

/* In nanoseconds. See range.h. */
struct time_range {
	struct range range;
	bool absolute; /* on the capture's own clock, not from its start */
	char text[72]; /* for people: "1.5s-2s"; empty if nothing is left out */
};

enum option_type {
	OPTION_FLAG,	 /* the bare name: p2 */
	OPTION_INTEGER,	 /* n=10 */
	OPTION_NUMBER,	 /* hitch=2.5 */
	OPTION_DURATION, /* ct=10000 in nanoseconds, or with a unit: ct=1.5ms */
	OPTION_CHOICE,	 /* one of @choices, whatever its case; its index is the integer */
	OPTION_PATTERN,	 /* a regular expression; completes to names from the capture */
	OPTION_TEXT,	 /* any word */
	OPTION_FILE,	 /* a path, with ~ expanded; completes to file names */
	OPTION_FRAMES,	 /* N, N1-N2, N- or "all" */
	OPTION_TIMES,	 /* 1.5s-2s, 1.5s-, -2s, each perhaps after an @, or "all" */
	OPTION_NAME,	 /* any word; completes to names from the capture */
	OPTION_COMMAND,	 /* a command's name */
};

struct command_option {
	const char *name; /* matched whatever its case */
	enum option_type type;
	const char *argument;	    /* for the help: "N". Choices and flags need none. */
	const char *help;	    /* one line, which ends with the default if there is one */
	const char *const *choices; /* up to a NULL */
	bool positional;	    /* its value may stand alone, without "name=" */
	bool required;
	const char *alias; /* what another command calls the same thing, or NULL */
};

#define OPTIONS(...) ((const struct command_option *const[]){ __VA_ARGS__, NULL })
#define CHOICES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Options that mean the same for every part. A command's sides bring the first two. */
extern const struct command_option option_p1, option_p2;
extern const struct command_option option_threshold; /* see struct views */
extern const struct command_option option_limit;     /* n=N: see limit_rows() */

/* An option as it was given. Beside @text, the member that suits its type is set. */
struct argument {
	const struct command_option *option;
	char *text;
	int64_t integer;
	double number;
	struct range range;
	bool absolute; /* of a range of times */
	struct pattern *pattern;
	struct error *failure; /* of the pattern, on some name */
};

/* What lasts from one command to the next. */
struct workspace {
	struct operand operands[2];
	size_t count;
	struct range range;	 /* narrows every command */
	char range_text[64];	 /* for people: "frames 10-20"; empty if nothing is left out */
	struct time_range times; /* the same for parts with a time axis */
	bool interactive;	 /* a person is at the prompt */
	bool finished;		 /* quit was given */
	struct {
		bool set; /* by -fail-above */
		double fail_above_pct;
		bool no_check; /* sides that did unlike work are judged all the same */
		bool judged;   /* a verdict has been given */
		int status;    /* the exit status for the worst of them */
	} gate;
};

/* The first operand that is a directory of runs, or NULL. */
static inline const char *workspace_directory(const struct workspace *workspace)
{
	const char *first = workspace->operands[0].directory;
	return first ? first : workspace->operands[1].directory;
}

/* Which operands a command looks at. */
enum command_sides {
	EACH_SIDE,  /* all that are open, or the one that p1 or p2 names */
	ONE_SIDE,   /* the first, unless p2 is given */
	FIRST_SIDE, /* with no choice */
	BOTH_SIDES, /* of which there must be two */
};

#define NO_THRESHOLD (-1)

struct views {
	struct view items[2];
	size_t count;
	int64_t threshold_ns; /* what option_threshold says, or NO_THRESHOLD */
};

#define FOR_EACH_VIEW(view, views)                                                                 \
	for (const struct view *(view) = (views)->items; (view) < (views)->items + (views)->count; \
	     (view)++)

/* One command line, parsed. */
struct query {
	struct workspace *workspace;
	enum command_sides sides;
	/* For a command that needs parts: the set that the line may draw on; each operand's capture
	 * of the one that it is turned to, or NULL; and the views of those that it covers. */
	unsigned parts;
	struct capture *captures[2];
	struct views views;
	bool on_page; /* what is added goes into a report's page */
	struct argument *arguments;
	size_t argument_count;
};

/* What a command answers. Someone who types another part's command is pointed to the first for
 * the open ones that answers the same. */
enum question {
	ASKS_OTHER,
	ASKS_COSTS,   /* where the time went, by name */
	ASKS_LATENCY, /* how long things take from end to end */
	ASKS_CAUSE,   /* why it is slow */
	ASKS_EVENTS,  /* single ones, as a list */
	ASKS_PLOT,
	ASKS_DIFFERENCE,
};

/* The commands to which every part may contribute. See part.h. */
enum common_command {
	NOT_COMMON,
	SHOW_PROF,
	EXPLAIN,
	PLOT,
	EXPORT,
	REPORT,
	COMMON_COMMANDS
};

typedef struct error *view_command(const struct query *query, const struct view *view,
				   struct report *report);

struct command {
	const char *name;
	const char *alias; /* what it is called for other parts, or NULL; a true name goes first */
	const char *summary; /* one line, in lower case, without a full stop */
	const char *help;    /* paragraphs of lines up to 80 columns; may be NULL */
	const struct command_option *const *options; /* OPTIONS(...), or NULL */
	/* The set of parts of which it needs one, loaded. With none, nothing is loaded for the
	 * command, which may still summarise the workspace's operands. */
	unsigned needs;
	enum common_command
		common; /* in place of that: it draws on the parts that contribute to it */
	enum command_sides sides;
	/* One of the two. The second runs for each view; beside another, under its name. */
	struct error *(*run)(const struct query *query, struct report *report);
	view_command *run_each;
	enum question question;
	/* Optional. Fails, with advice, for a view that lacks what the command is about. */
	struct error *(*check)(const struct view *view);
	/* Optional, for help, as is that: whether there is anything to show of a view; or, for a
	 * command that needs no part, of the operands. */
	bool (*shows)(const struct view *view);
	bool (*applies)(const struct query *query);
	bool compares; /* with a second operand it would apply */
};

/* The last use of @option on the line, or NULL. */
const struct argument *query_argument(const struct query *query,
				      const struct command_option *option);

/* The value of an integer, duration or choice; of a number; of anything, as it was typed. */
int64_t query_integer(const struct query *query, const struct command_option *option,
		      int64_t fallback);
double query_number(const struct query *query, const struct command_option *option,
		    double fallback);
const char *query_text(const struct query *query, const struct command_option *option,
		       const char *fallback);

/* Whether @name passes @option, which is a pattern; all do if that was not given. If matching
 * fails, none passes from then on, and so does query_check(), which ends every command. */
bool query_matches(const struct query *query, const struct command_option *option,
		   const char *name);
MUST_CHECK struct error *query_check(const struct query *query);

/* 0 or 1 if p1 or p2 was given, else -1. The parser refuses p2 where there is one operand. */
int query_side(const struct query *query);

static inline const struct view *query_first_view(const struct query *query)
{
	return query->views.items;
}

static inline const struct view *query_last_view(const struct query *query)
{
	return &query->views.items[query->views.count - 1];
}

static inline bool query_covers_both(const struct query *query)
{
	return query->views.count == 2;
}

/* What n says; without it, a few rows for people and all for programs. */
struct row_limits query_row_limits(const struct query *query);

/* How many of @count rows to show; a @limit of 0 or less means all. */
static inline size_t limit_rows(size_t count, int64_t limit)
{
	return limit > 0 && (uint64_t)limit < count ? (size_t)limit : count;
}
