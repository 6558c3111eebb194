/* The causes among functions, in words. */
#include "measures/stacks/function_causes.h"

#include "measures/stacks/hints.h"
#include "report/columns.h"

#include <inttypes.h>

#define MAX_NAMED 3
#define MAX_NAME_WIDTH 160
#define MOST_ADVISED_RUNS 1000
#define ALL 0.995
#define MOST_UNSAID_GAP 1.25 /* between what a run takes longer, and what shares are of */

#define AMOUNT(causes, weight) (quantity_text(weight, function_causes_unit(causes)).text)

static const char *label_of(const struct function_causes *causes, int side)
{
	return causes->question.matching.labels[side];
}

static void add_name(struct strbuf *text, const struct function_row *row)
{
	STRBUF(name);
	strbuf_adds(&name, row->name);
	readable_shorten(&name, MAX_NAME_WIDTH);
	strbuf_adds(text, strbuf_text(&name));
}

static void add_subject(struct strbuf *text, const struct function_row *row)
{
	bool is_kernel = !strcmp(row->library, KERNEL_LIBRARY);
	if (!row->is_library) {
		add_name(text, row);
		if (*row->library)
			strbuf_addf(text, " in %s",
				    is_kernel			  ? "the kernel"
				    : row->kind == CODE_GENERATED ? "generated code"
								  : row->library);
	} else if (is_kernel || row->kind == CODE_GENERATED) {
		strbuf_adds(text, is_kernel ? "Time in the kernel" : "Generated code");
	} else {
		strbuf_addf(text, "%s%s", row->stripped ? "Code without names in " : "Code in ",
			    row->name);
	}
}

/* "(35.0 to 47.0)" after "41.0 ms", or with both units where they differ. */
static void add_interval(struct strbuf *text, const struct function_causes *causes,
			 struct shift shift)
{
	double sign = shift.estimate < 0 ? -1 : 1;
	enum unit unit = function_causes_unit(causes);
	struct quantity middle = quantity_text(sign * shift.estimate, unit);
	struct quantity low = quantity_text(fmin(sign * shift.low, sign * shift.high), unit);
	struct quantity high = quantity_text(fmax(sign * shift.low, sign * shift.high), unit);
	const char *suffix = strchr(middle.text, ' ');
	if (suffix && text_ends_with(low.text, suffix) && text_ends_with(high.text, suffix))
		*strchr(low.text, ' ') = *strchr(high.text, ' ') = '\0';
	strbuf_addf(text, " (%s to %s)", low.text, high.text);
}

static void add_change(struct strbuf *text, const struct function_causes *causes,
		       const struct function_cause *cause)
{
	double size = fabs(cause->net.estimate);
	add_subject(text, cause->row);
	strbuf_addf(text, " %s %s%s a run", cause->net.estimate > 0 ? "adds" : "saves",
		    AMOUNT(causes, size), function_causes_in_ns(causes) ? "" : " in weight");
	if (matching_has_repeats(&causes->matching))
		add_interval(text, causes, cause->net);
	/* Against a difference that may be nothing, a share would be mere noise. */
	if (causes->difference <= 0 || size > 2 * causes->difference)
		return;
	if (cause != causes->items && fabs(causes->items->net.estimate) >= ALL * causes->difference)
		return;
	if (size < ALL * causes->difference)
		strbuf_addf(text, ", %.0f%% of the difference", 100 * size / causes->difference);
	else
		strbuf_adds(text, ", all of the difference");
	double added = fabs(causes->question.added.estimate);
	if (causes->account == ACCOUNT_IN_STEP || added > MOST_UNSAID_GAP * causes->difference)
		strbuf_adds(text, " in CPU time");
}

static void add_cause(const struct function_causes *causes, const struct function_cause *cause,
		      struct report *report)
{
	const struct function_row *row = cause->row;
	STRBUF(text);
	add_change(&text, causes, cause);
	if (cause->caller) {
		strbuf_adds(&text, "; called from ");
		add_name(&text, cause->caller);
	}
	strbuf_addc(&text, '.');
	double traded = fabs(cause->shift.estimate - cause->net.estimate);
	if (cause->partner && traded > fabs(cause->net.estimate) / 10) {
		strbuf_addf(&text, " That leaves out %s which only moved %s ",
			    AMOUNT(causes, traded), cause->net.estimate > 0 ? "from" : "to");
		add_name(&text, cause->partner);
		strbuf_addc(&text, '.');
	} else if (row->seen[0] != row->seen[1]) {
		strbuf_addf(&text, " It was seen on %s alone.", label_of(causes, row->seen[1]));
	}
	if (cause->may_spin)
		strbuf_adds(&text,
			    " It has a thread to itself and changed in step with the run, so it "
			    "may set the pace, or only spin while something else does.");
	if (row->stripped && row->kind == CODE_GENERATED)
		strbuf_adds(&text, " For the function, the program must write /tmp/perf-PID.map.");
	else if (row->stripped && row->kind == CODE_USER && *row->name != '[')
		strbuf_adds(&text, " For the function, " NAMES_ADVICE ".");
	report_finding(report, "%s", strbuf_text(&text));
}

static void add_whole(const struct function_causes *causes, struct report *report)
{
	double delta = causes->whole.estimate;
	const char *what = function_causes_in_ns(causes) ? "CPU time" : "weight";
	if (delta == 0) {
		report_finding(report, "The samples of %s and %s have the same %s in a run: %s.",
			       label_of(causes, 0), label_of(causes, 1), what,
			       AMOUNT(causes, causes->total[0]));
		return;
	}
	bool may_be_noise =
		causes->whole.p > FUNCTION_ALPHA && matching_has_repeats(&causes->matching);
	report_finding(
		report, "By its samples, %s has %s %s %s in a run than %s (%s)%s.",
		label_of(causes, 1), AMOUNT(causes, fabs(delta)), delta > 0 ? "more" : "less", what,
		label_of(causes, 0),
		from_to_text(causes->total[0], causes->total[1], function_causes_unit(causes)).text,
		may_be_noise ? ", which may be noise" : "");
}

/* A reader would take shares to be of the CPU time just given. A shortfall has its own words. */
static void add_basis(const struct function_causes *causes, struct report *report)
{
	double added = fabs(causes->question.added.estimate);
	if (causes->named && causes->account == ACCOUNT_ENOUGH && causes->difference == added &&
	    added > MOST_UNSAID_GAP * fabs(causes->whole.estimate))
		report_finding(report, "Shares are of the %s that a run takes %s.",
			       TIME_TEXT(added),
			       causes->question.direction > 0 ? "longer" : "less");
}

static void add_wait(struct strbuf *text, struct longer_wait wait)
{
	strbuf_addf(text, "waiting, which no sample shows: in the kernel trace, %s %s %s longer%s",
		    wait.thread, wait.for_cpu ? "waits" : "is blocked", TIME_TEXT(wait.ns),
		    wait.for_cpu ? " for a CPU" : "");
	strbuf_adds(text, ". On one run's files, why-late says for what.");
}

static void add_shortfall(const struct function_causes *causes, struct report *report)
{
	double added = causes->question.added.estimate, cpu = causes->whole.estimate;
	STRBUF(text);
	strbuf_addf(&text,
		    "CPU time does not account for the difference: a run takes %s longer, and "
		    "its samples have %s %s. ",
		    TIME_TEXT(added), TIME_TEXT(fabs(cpu)), cpu < 0 ? "less" : "more");
	if (causes->wait.thread) {
		strbuf_adds(&text, "The time went to ");
		add_wait(&text, causes->wait);
	} else if (causes->elapsed.high < added / 2) {
		strbuf_adds(
			&text,
			"The passes that were sampled did not slow down like those that were timed.");
	} else {
		strbuf_addf(&text,
			    "The time may have gone to %swaiting for a lock, a device or a CPU, "
			    "which no sample shows%s.",
			    causes->matching.kernel_missing
				    ? "the kernel, which was not sampled, or to "
				    : "",
			    causes->has_trace ? "" : "; add -collect ftrace to see that");
	}
	report_finding(report, "%s", strbuf_text(&text));
}

static void add_other_waits(const struct function_causes *causes, struct report *report)
{
	double added = fabs(causes->question.added.estimate);
	if (causes->account == ACCOUNT_IN_STEP && causes->difference < added / 2) {
		report_note(
			report,
			"A run takes %.1f times its CPU time, as on a busy board, and the two change in step.",
			causes->question.run_ns / causes->total[0]);
	} else if (causes->account == ACCOUNT_ENOUGH && causes->wait.thread) {
		STRBUF(text);
		add_wait(&text, causes->wait);
		report_finding(report, "More time went to %s", strbuf_text(&text));
	}
}

static const struct function_cause *first_with(const struct function_causes *causes,
					       enum function_standing standing)
{
	for (size_t i = 0; i < causes->count; i++) {
		const struct function_cause *cause = &causes->items[i];
		if (cause->standing == standing &&
		    cause->shift.estimate * causes->question.direction > 0)
			return cause;
	}
	return NULL;
}

static const char *noun_of(const struct function_causes *causes)
{
	return causes->question.matching.by == BY_LIBRARY ? "library" : "function";
}

static void add_advice(const struct function_causes *causes, struct strbuf *text)
{
	const struct function_cause *largest = first_with(causes, STANDING_NOISE);
	const struct sampled_runs *const *sides = causes->matching.sides;
	if (!largest || !causes->runs_to_settle)
		return;
	strbuf_addf(text, " The largest change in doubt is %s%s",
		    largest->shift.estimate > 0 ? "+" : "",
		    AMOUNT(causes, largest->shift.estimate));
	if (causes->runs_to_settle > MOST_ADVISED_RUNS) {
		strbuf_addf(text, "; not even %d runs a side would settle it.", MOST_ADVISED_RUNS);
		return;
	}
	double more = 0;
	for (int side = 0; side < 2; side++)
		more += (double)sides[side]->sum->samples *
			fmax(causes->runs_to_settle / (double)sides[side]->count - 1, 0);
	strbuf_addf(text, "; about %.0f runs a side would settle it", causes->runs_to_settle);
	if (more >= 1) {
		double step = pow(10, fmax(floor(log10(more)) - 1, 0));
		strbuf_addf(text, ", which is %.0f more samples", ceil(more / step) * step);
	}
	strbuf_addc(text, '.');
}

static void add_nothing(const struct function_causes *causes, struct report *report)
{
	STRBUF(text);
	bool any = causes->count && causes->items->significant;
	const char *change = !any			      ? "change"
			     : causes->question.direction > 0 ? "increase"
							      : "decrease";
	bool other = first_with(causes, STANDING_MOVED) || first_with(causes, STANDING_MINOR);
	strbuf_addf(&text, "No %s%s's %s %s.", other ? "other " : "", noun_of(causes), change,
		    matching_has_repeats(&causes->matching) ? "is significant"
							    : "exceeds the noise of sampling");
	if (causes->account != ACCOUNT_SHORT)
		add_advice(causes, &text);
	report_finding(report, "%s", strbuf_text(&text));
}

static void add_alike(const struct function_causes *causes, struct report *report)
{
	bool grew = causes->question.direction > 0;
	if (causes->named)
		report_finding(report, "The rest is spread over the other code, which %s alike.",
			       grew ? "grew" : "shrank");
	else
		report_finding(report,
			       "No %s stands out: the time %s throughout, by %s. Look for a %s "
			       "clock, a %s board, %s work or other build flags.",
			       noun_of(causes), grew ? "grew" : "shrank",
			       PERCENT_TEXT(100 * fabs(causes->whole.estimate) /
					    fmax(causes->total[0], 1)),
			       grew ? "slower" : "faster", grew ? "busier" : "quieter",
			       grew ? "more" : "less");
}

/* Where the whole surely changed, and no row can hold much of that, more runs would name none. */
static bool add_spread(const struct function_causes *causes, struct report *report)
{
	int direction = causes->question.direction;
	struct shift whole = directed(causes->whole, direction);
	double most = 0;
	for (size_t i = 0; i < causes->count; i++) {
		struct shift own = directed(causes->items[i].shift, direction);
		most = fmax(most, fmax(own.high, own.estimate));
	}
	if (!matching_has_repeats(&causes->matching) || whole.low <= 0 || most > whole.estimate / 4)
		return false;
	report_finding(report,
		       "No %s stands out: %s %s in a run is spread over many, and none has over %s "
		       "of it. Look for %s work, other build flags or another clock.",
		       noun_of(causes), AMOUNT(causes, whole.estimate),
		       direction > 0 ? "more" : "less", AMOUNT(causes, most),
		       direction > 0 ? "more" : "less");
	return true;
}

static void add_doubts(const struct function_causes *causes, struct report *report)
{
	const struct function_cause *moved = first_with(causes, STANDING_MOVED);
	const struct function_cause *minor = first_with(causes, STANDING_MINOR);
	bool falls_short = causes->account == ACCOUNT_SHORT;
	if (function_causes_share(causes) > 0.5 && !falls_short)
		return;
	if (moved && moved->partner && !causes->named) {
		STRBUF(text);
		add_name(&text, moved->partner);
		strbuf_adds(&text, " and ");
		add_name(&text, moved->row);
		report_finding(
			report,
			"About %s only moved between %s, as when inlining or a name changes.",
			AMOUNT(causes, fabs(moved->shift.estimate)), strbuf_text(&text));
	}
	if (first_with(causes, STANDING_ALIKE)) {
		add_alike(causes, report);
	} else if (causes->named) {
		if (!falls_short)
			report_finding(report, "No single %s accounts for the rest.",
				       noun_of(causes));
	} else if (falls_short || !add_spread(causes, report)) {
		if (minor)
			report_finding(report,
				       "The largest significant change of a %s is too small to be "
				       "the cause: %s, of %s.",
				       noun_of(causes), AMOUNT(causes, fabs(minor->net.estimate)),
				       AMOUNT(causes, causes->difference));
		if (!falls_short)
			add_nothing(causes, report);
	}
}

static void add_work(const struct function_causes *causes, struct report *report)
{
	const struct sampled_runs *a = causes->matching.sides[0];
	if (causes->matching.work == WORK_FRAMES)
		report_note(
			report,
			"The runs differ in frames, so each is scaled to the %.0f of a run of %s.",
			(double)a->sum->facts.frames / (double)a->count, label_of(causes, 0));
	else if (causes->matching.work == WORK_RATE)
		report_note(
			report,
			"A timer ended the runs, so each is scaled by its rate to the work of a run of %s.",
			label_of(causes, 0));
	else if (causes->matching.work == WORK_UNKNOWN)
		report_note(report,
			    "A timer ended the runs, and their work is not known, so functions are "
			    "compared for equal time. Give -score to compare them for equal work.");
}

static void add_method(const struct function_causes *causes, struct report *report)
{
	if (matching_has_repeats(&causes->matching))
		report_note(
			report,
			"Times are self times, as means of the runs, with 95%% intervals. Only rows with 1%% of the time are tested, and those %zu share a 5%% chance of a false alarm.",
			causes->tested);
	else
		report_note(report,
			    "Times are self times. Intervals take two runs or more on each side.");
	for (int side = 0; side < 2; side++)
		stacks_add_hints(causes->matching.sides[side]->sum, label_of(causes, side), report);
}

void function_causes_add_findings(const struct function_causes *causes, unsigned wording,
				  struct report *report)
{
	if (wording & SAY_WHOLE) {
		add_whole(causes, report);
		add_basis(causes, report);
	}
	if (wording & SAY_DOUBTS && causes->account == ACCOUNT_SHORT)
		add_shortfall(causes, report);
	for (size_t i = 0; i < MIN(causes->named, MAX_NAMED) && wording & SAY_CAUSES; i++)
		add_cause(causes, &causes->items[i], report);
	if (wording & SAY_DOUBTS) {
		add_doubts(causes, report);
		add_other_waits(causes, report);
		add_work(causes, report);
		for (size_t i = 0; i < causes->matching.notes.count; i++)
			report_note(report, "%s", causes->matching.notes.items[i]);
	}
	if (wording & SAY_WHOLE)
		add_method(causes, report);
	else if (wording & SAY_DOUBTS && causes->named &&
		 stacks_are_broken(causes->matching.sides[1]->sum) &&
		 !causes->matching.sides[1]->sum->facts.copied)
		report_note(report,
			    "Few stacks reach their root, so callers may be missing; " COPIES_ADVICE
			    ".");
}
