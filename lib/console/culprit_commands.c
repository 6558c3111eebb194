#include "console/culprit_commands.h"

#include "base/text.h"
#include "bisect/culprit.h"
#include "console/common/page.h"

static const struct command_option option_all = {
	.name = "all",
	.type = OPTION_FLAG,
	.help = "show every build, and plot every run along the commits",
};

bool workspace_is_bisection(const struct workspace *workspace)
{
	const char *dir = workspace_directory(workspace);
	return workspace->count == 1 && dir && bisection_lies_in(dir);
}

static bool applies(const struct query *query)
{
	return workspace_is_bisection(query->workspace);
}

static struct error *run_culprit(const struct query *query, struct report *report)
{
	if (query->workspace->count > 1)
		return error_new("expected one operand, the result directory of harvest -bisect");
	AUTO(culprits) *culprits = NULL;
	TRY(culprits_read(workspace_directory(query->workspace), &culprits));
	culprits_report(culprits, query_argument(query, &option_all), report);
	return NULL;
}

const struct command culprit_command = {
	.name = "culprit",
	.summary = "the commit that a bisection has found, and its verdict",
	.help = "Takes the result directory of harvest -bisect, also one that is not finished.\n"
		"Lists the commits that may have made the change, the likeliest first; none if\n"
		"the ends do not differ.",
	.options = OPTIONS(&option_all),
	.run = run_culprit,
	.applies = applies,
};

struct error *culprit_save_page(const struct query *query, struct report *report)
{
	AUTO(culprits) *culprits = NULL;
	TRY(culprits_read(workspace_directory(query->workspace), &culprits));
	AUTO(report) *page = culprits_page(culprits, !query_page_is_markdown(query));
	return query_save_page(query, page, report);
}

struct error *culprit_greet(struct workspace *workspace, struct report *report)
{
	AUTO(culprits) *culprits = NULL;
	TRY(culprits_read(workspace_directory(workspace), &culprits));
	AUTO(report) *whole = report_create();
	culprits_report(culprits, false, whole);
	report_take(report, whole, ITEM_BIT(ITEM_FINDING));
	return NULL;
}
