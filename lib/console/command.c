#include "console/command.h"

#include "base/interrupt.h"
#include "measures/pattern.h"

const struct command_option option_p1 = { .name = "p1", .help = "only the first capture" };
const struct command_option option_p2 = { .name = "p2", .help = "only the second capture" };
const struct command_option option_limit = {
	.name = "n",
	.type = OPTION_INTEGER,
	.argument = "N",
	.help = "show only the first N rows; 0 shows all",
};

const struct command_option option_threshold = {
	.name = "threshold",
	.type = OPTION_DURATION,
	.argument = "TIME",
	.help = "what samples should not exceed, such as 40ms",
};

const struct argument *query_argument(const struct query *query,
				      const struct command_option *option)
{
	for (size_t i = query->argument_count; i--;) {
		if (query->arguments[i].option == option)
			return &query->arguments[i];
	}
	return NULL;
}

int64_t query_integer(const struct query *query, const struct command_option *option,
		      int64_t fallback)
{
	const struct argument *argument = query_argument(query, option);
	return argument ? argument->integer : fallback;
}

double query_number(const struct query *query, const struct command_option *option, double fallback)
{
	const struct argument *argument = query_argument(query, option);
	return argument ? argument->number : fallback;
}

const char *query_text(const struct query *query, const struct command_option *option,
		       const char *fallback)
{
	const struct argument *argument = query_argument(query, option);
	return argument ? argument->text : fallback;
}

bool query_matches(const struct query *query, const struct command_option *option, const char *name)
{
	struct argument *given = (struct argument *)query_argument(query, option);
	bool matches = !given;
	if (given && !given->failure)
		given->failure = error_first(pattern_match(given->pattern, name, &matches),
					     interrupt_check());
	return matches;
}

struct error *query_check(const struct query *query)
{
	for (size_t i = 0; i < query->argument_count; i++) {
		const struct error *failure = query->arguments[i].failure;
		if (failure)
			return error_of(failure->kind, "%s", failure->message);
	}
	return interrupt_check();
}

int query_side(const struct query *query)
{
	const struct argument *first = query_argument(query, &option_p1);
	const struct argument *second = query_argument(query, &option_p2);
	if (first && second)
		return second > first;
	return second ? 1 : first ? 0 : -1;
}

struct row_limits query_row_limits(const struct query *query)
{
	size_t rows = limit_rows(SIZE_MAX, query_integer(query, &option_limit, 0));
	return (struct row_limits){ query_argument(query, &option_limit) ? rows : CAUSES_FOR_PEOPLE,
				    rows };
}
