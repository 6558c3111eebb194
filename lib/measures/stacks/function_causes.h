/*
 * Which function made B slower, by self time for equal work. Of a thousand functions some always
 * seem to have changed, so only those with 1% of the time are tested, at 0.05 over their number.
 *
 * A change that is significant may still be no cause. It is named only if it goes the way of the
 * difference, is no trifle beside it, did not just move from a neighbour, as when inlining changes,
 * and stands out from the rest, which it does not on a slower clock.
 */
#pragma once

#include "measures/causes.h"
#include "measures/stacks/run_series.h"

/* Why a function is named, or is not. */
enum function_standing {
	STANDING_UNTESTED,
	STANDING_NOISE,
	STANDING_OPPOSITE,
	STANDING_MOVED,
	STANDING_ALIKE,
	STANDING_MINOR,
	STANDING_CAUSE,
};

struct function_cause {
	const struct function_row *row;
	enum function_standing standing;
	bool significant;
	bool may_spin;	    /* it has a thread to itself, and only kept pace with the run */
	struct shift shift; /* of one that is untested, only the estimate */
	/* With those that it traded time with, of which @partner traded most; else the same. */
	struct shift net;
	const struct function_row *partner;
	const struct function_row *caller; /* under which most of the change lies, or NULL */
};

/* What is known of the difference from elsewhere. The zero value is nothing. */
struct cause_question {
	struct matching_options matching;
	int direction;	    /* 1 if B is known or feared to be slower, -1 if faster */
	struct shift added; /* to the time of a run, in ns; all 0 unless it is certain */
	double run_ns;	    /* the time of a run of A, where that is given */
	/* From kernel traces, by side and thread name; or NULL. */
	const struct breakdown *blocked[2], *runnable[2];
};

/* Keeps @breakdown if it is one of those. */
void cause_question_offer(struct cause_question *question, int side,
			  const struct breakdown *breakdown);

/* How the change in CPU time stands to that in the length of a run. */
enum cpu_account {
	ACCOUNT_ENOUGH,	 /* or nothing is known against it */
	ACCOUNT_IN_STEP, /* it is far less, but grew by the same factor, as on a busy board */
	ACCOUNT_SHORT,
};

struct longer_wait {
	const char *thread; /* NULL if no kernel trace shows one */
	double ns;
	bool for_cpu;
};

struct function_causes {
	struct cause_question question; /* with its direction settled, and without its rates */
	struct matching matching;
	/* Causes, then what else is significant, by falling size; then the rest, those that go
	 * furthest in the direction first. */
	struct function_cause *items;
	size_t count, tested, named;
	double total[2];      /* the mean of a run */
	struct shift whole;   /* of that */
	struct shift elapsed; /* of the sampled passes; all NaN if it is not known */
	double difference;    /* that shares are of, in the direction; 0 if there is none */
	enum cpu_account account;
	bool has_trace; /* of the kernel, on both sides */
	struct longer_wait wait;
	double runs_to_settle; /* where no change in the direction is significant; else 0 */
};

/* Fails if the weights of the sides differ in kind. The result points into @a and @b. */
MUST_CHECK struct error *function_causes_find(const struct sampled_runs *a,
					      const struct sampled_runs *b,
					      const struct cause_question *question,
					      struct function_causes **out);
void function_causes_destroy(struct function_causes *causes);
DEFINE_AUTO(function_causes)

/* The part of the difference that the named ones make, from 0; more than 1 is possible. */
double function_causes_share(const struct function_causes *causes);
/* The one that makes more than half of it, or NULL. */
const struct function_row *function_causes_main(const struct function_causes *causes);

/* waiting.c: sets the difference, the account and the wait, once the direction is settled. */
void function_causes_account(struct function_causes *causes);

/* spinning.c: sets may_spin of the causes, and drops those if others explain the difference. */
void function_causes_find_spinning(struct function_causes *causes);

/* neighbour_trades.c: sets the net changes, partners and callers of significant items. */
void function_causes_find_trades(struct function_causes *causes);
void function_cause_find_caller(const struct function_causes *causes, struct function_cause *cause);

/* cause_sentences.c */
enum cause_wording {
	SAY_CAUSES = 1 << 0, /* a sentence on each that is named */
	SAY_DOUBTS = 1 << 1, /* on what they leave open */
	SAY_WHOLE = 1 << 2,  /* on the whole difference, first; and how it was found */
	SAY_ALL = SAY_CAUSES | SAY_DOUBTS | SAY_WHOLE,
};
void function_causes_add_findings(const struct function_causes *causes, unsigned wording,
				  struct report *report);

/* cause_table.c: the table "causes". Its rows begin with @workload and B's label unless that is
 * NULL. A limit of 0 leaves that reader's table out. */
void function_causes_add_table(const struct function_causes *causes, const char *workload,
			       struct row_limits limits, struct report *report);
void function_causes_add_plot(const struct function_causes *causes, struct report *report);

static inline bool function_causes_in_ns(const struct function_causes *causes)
{
	return causes->matching.sides[0]->sum->facts.in_ns;
}

static inline enum unit function_causes_unit(const struct function_causes *causes)
{
	return function_causes_in_ns(causes) ? UNIT_NS : UNIT_NUMBER;
}
