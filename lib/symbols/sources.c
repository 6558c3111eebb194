#include "symbols/sources.h"

static struct strlist user_dirs;

struct error *symbol_dirs_check(const struct strlist *dirs)
{
	for (size_t i = 0; i < dirs->count; i++) {
		if (access(dirs->items[i], R_OK))
			return error_errno("-symbols %s", dirs->items[i]);
	}
	return NULL;
}

void symbol_dirs_set(const struct strlist *dirs)
{
	strlist_deinit(&user_dirs);
	strlist_add_all(&user_dirs, dirs);
}

const struct strlist *symbol_dirs(void)
{
	return &user_dirs;
}
