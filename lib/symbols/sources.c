#include "symbols/sources.h"

static struct strlist user_dirs;

void symbol_dirs_set(const struct strlist *dirs)
{
	strlist_deinit(&user_dirs);
	user_dirs = (struct strlist){ 0 };
	strlist_add_all(&user_dirs, dirs);
}

const struct strlist *symbol_dirs(void)
{
	return &user_dirs;
}
