#include "verdict/junit.h"

#include "base/text.h"
#include "io/output.h"
#include "report/render.h"
#include "verdict/comparison.h"

static const char *const elements[JUNIT_RESULTS] = { NULL, "failure", "error", "skipped" };

/* Of runs that a board lost, the others can still tell something. */
static bool is_broken(const struct run_group *group)
{
	return group->failed_by_workload || (group->failed && !group->run_count);
}

enum junit_result junit_result_of(const struct verdict_options *options, enum gate gate,
				  enum outcome outcome, bool broken)
{
	static const enum junit_result by_gate[GATES] = { JUNIT_PASSED, JUNIT_ERROR,
							  JUNIT_FAILURE };
	static const enum junit_result by_outcome[OUTCOMES] = { JUNIT_FAILURE, JUNIT_PASSED,
								JUNIT_PASSED, JUNIT_SKIPPED };
	if (options->gated)
		return by_gate[gate];
	return broken && outcome != OUTCOME_WORSE ? JUNIT_ERROR : by_outcome[outcome];
}

static void add_marked(struct strbuf *xml, const char *before, const char *text, const char *after)
{
	strbuf_adds(xml, before);
	markup_add_text(xml, text);
	strbuf_adds(xml, after);
}

/* For servers that plot a test's numbers from build to build. */
static void add_properties(struct strbuf *xml, const struct judgement *judgement,
			   const char *metric)
{
	const struct {
		const char *name;
		double value;
	} numbers[] = {
		{ "median_a", judgement->median_a },	 { "median_b", judgement->median_b },
		{ "change_pct", judgement->change_pct }, { "low_pct", judgement->low_pct },
		{ "high_pct", judgement->high_pct },	 { "runs_a", (double)judgement->runs_a },
		{ "runs_b", (double)judgement->runs_b }, { metric, judgement->median_b },
	};
	strbuf_adds(xml, "      <properties>\n");
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (!numbers[i].name || !isfinite(numbers[i].value))
			continue;
		add_marked(xml, "        <property name=\"", numbers[i].name, "\"");
		strbuf_addf(xml, " value=\"%.12g\"/>\n", numbers[i].value);
	}
	strbuf_adds(xml, "      </properties>\n");
}

void junit_add_case(struct junit_suite *suite, struct junit_case test)
{
	struct strbuf *xml = &suite->cases;
	suite->total++;
	suite->counts[test.result]++;
	add_marked(xml, "    <testcase classname=\"", test.side, "\"");
	add_marked(xml, " name=\"", test.name, "\">\n");
	const char *element = text_or(elements[test.result], "system-out");
	strbuf_addf(xml, "      <%s", element);
	if (test.result != JUNIT_PASSED)
		add_marked(xml, " message=\"", test.message, "\"");
	add_marked(xml, ">", test.details, "");
	strbuf_addf(xml, "</%s>\n", element);
	if (test.judgement)
		add_properties(xml, test.judgement, test.metric);
	strbuf_adds(xml, "    </testcase>\n");
}

static void add_comparison(struct junit_suite *suite, const struct verdict *verdict,
			   const struct metric_comparison *comparison)
{
	STRBUF(message);
	STRBUF(details);
	comparison_describe(verdict, comparison, &message);
	strbuf_adds(&details, message.data);
	if (verdict->options.gated) {
		strbuf_addc(&details, '\n');
		comparison_describe_gate(verdict, comparison, &details);
	}
	/* A gate below the margin can fail what is the same, and a wide one leave it open. */
	if (verdict->options.gated && comparison->gate != GATE_PASS &&
	    comparison->outcome != OUTCOME_INCONCLUSIVE) {
		strbuf_addc(&message, ' ');
		comparison_describe_gate(verdict, comparison, &message);
	}
	STRLIST(caveats);
	comparison_list_caveats(verdict, comparison, &caveats);
	for (size_t i = 0; i < caveats.count; i++)
		strbuf_addf(&details, "\n%s", caveats.items[i]);
	AUTO(report) *causes = report_create();
	if (comparison->outcome == OUTCOME_WORSE)
		comparison_add_cause_findings(verdict, comparison, causes);
	for (size_t i = 0; i < causes->count; i++)
		strbuf_addf(&details, "\n%s", causes->items[i].text);
	bool broken =
		is_broken(baseline_runs(verdict, comparison)) || is_broken(side_runs(comparison));
	enum junit_result result =
		junit_result_of(&verdict->options, comparison->gate, comparison->outcome, broken);
	junit_add_case(suite,
		       (struct junit_case){ verdict_side(verdict, comparison->side),
					    text_or(comparison->workload->name, "runs"), result,
					    message.data, details.data, &comparison->judgement,
					    comparison->metric.name });
}

void junit_add_gap(struct junit_suite *suite, const struct verdict_options *options,
		   const char *name, const char *gap)
{
	junit_add_case(suite, (struct junit_case){ "boardprof", name,
						   options->gated ? JUNIT_ERROR : JUNIT_SKIPPED,
						   gap, gap });
}

struct error *junit_save(struct junit_suite *suite, const char *baseline,
			 const struct strlist *warnings, const char *path)
{
	STRBUF(xml);
	strbuf_adds(&xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
	add_marked(&xml, "  <testsuite name=\"boardprof, against ", baseline, "\"");
	strbuf_addf(&xml, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n%s",
		    suite->total, suite->counts[JUNIT_FAILURE], suite->counts[JUNIT_ERROR],
		    suite->counts[JUNIT_SKIPPED], strbuf_text(&suite->cases));
	strbuf_deinit(&suite->cases);
	AUTO_FREE char *lines = strlist_join(warnings, "\n");
	if (*lines)
		add_marked(&xml, "    <system-err>", lines, "</system-err>\n");
	strbuf_adds(&xml, "  </testsuite>\n</testsuites>\n");
	return output_save(path, xml.data, xml.length);
}

struct error *verdict_save_junit(const struct verdict *verdict, const char *path)
{
	struct junit_suite suite = { 0 };
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (comparison->primary)
			add_comparison(&suite, verdict, comparison);
	}
	if (verdict->runs.gap)
		junit_add_gap(&suite, &verdict->options, "shards", verdict->runs.gap);
	return junit_save(&suite, verdict_baseline(verdict), &verdict->runs.warnings, path);
}
