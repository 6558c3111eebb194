#include "device/processors.h"

#include "base/text.h"

#define ARM 0x41
#define QUALCOMM 0x51
#define NVIDIA 0x4e

/* The fields of the MIDR register. */
static const struct {
	unsigned implementer, part;
	const char *name;
} cores[] = {
	{ ARM, 0xb76, "ARM1176" },
	{ ARM, 0xc05, "Cortex-A5" },
	{ ARM, 0xc07, "Cortex-A7" },
	{ ARM, 0xc08, "Cortex-A8" },
	{ ARM, 0xc09, "Cortex-A9" },
	{ ARM, 0xc0d, "Cortex-A12" },
	{ ARM, 0xc0e, "Cortex-A17" },
	{ ARM, 0xc0f, "Cortex-A15" },
	{ ARM, 0xd01, "Cortex-A32" },
	{ ARM, 0xd03, "Cortex-A53" },
	{ ARM, 0xd04, "Cortex-A35" },
	{ ARM, 0xd05, "Cortex-A55" },
	{ ARM, 0xd07, "Cortex-A57" },
	{ ARM, 0xd08, "Cortex-A72" },
	{ ARM, 0xd09, "Cortex-A73" },
	{ ARM, 0xd0a, "Cortex-A75" },
	{ ARM, 0xd0b, "Cortex-A76" },
	{ ARM, 0xd0c, "Neoverse-N1" },
	{ ARM, 0xd0d, "Cortex-A77" },
	{ ARM, 0xd40, "Neoverse-V1" },
	{ ARM, 0xd41, "Cortex-A78" },
	{ ARM, 0xd42, "Cortex-A78AE" },
	{ ARM, 0xd44, "Cortex-X1" },
	{ ARM, 0xd46, "Cortex-A510" },
	{ ARM, 0xd47, "Cortex-A710" },
	{ ARM, 0xd48, "Cortex-X2" },
	{ ARM, 0xd49, "Neoverse-N2" },
	{ ARM, 0xd4b, "Cortex-A78C" },
	{ ARM, 0xd4d, "Cortex-A715" },
	{ ARM, 0xd4e, "Cortex-X3" },
	{ ARM, 0xd4f, "Neoverse-V2" },
	{ ARM, 0xd80, "Cortex-A520" },
	{ ARM, 0xd81, "Cortex-A720" },
	{ ARM, 0xd82, "Cortex-X4" },
	{ NVIDIA, 0x003, "Denver 2" },
	{ NVIDIA, 0x004, "Carmel" },
	{ QUALCOMM, 0x001, "Oryon" },
	{ QUALCOMM, 0x800, "Kryo 2xx Gold" },
	{ QUALCOMM, 0x801, "Kryo 2xx Silver" },
	{ QUALCOMM, 0x802, "Kryo 3xx Gold" },
	{ QUALCOMM, 0x803, "Kryo 3xx Silver" },
	{ QUALCOMM, 0x804, "Kryo 4xx Gold" },
	{ QUALCOMM, 0x805, "Kryo 4xx Silver" },
};

static char *arm_model(unsigned long implementer, unsigned long part)
{
	for (size_t i = 0; i < ARRAY_SIZE(cores); i++)
		if (cores[i].implementer == implementer && cores[i].part == part)
			return xstrdup(cores[i].name);
	return xasprintf("Arm implementer 0x%02lx part 0x%03lx", implementer, part);
}

struct processors processors_read(const struct findings *findings)
{
	struct processors processors = { 0 };
	struct processor *current = NULL;
	unsigned long implementer = 0;
	FOR_EACH_FINDING(line, findings, "cpuinfo") {
		char *name, *value;
		if (!finding_split(line->value, ":", &name, &value))
			continue;
		if (!strcmp(name, "processor")) {
			current = ARRAY_PUSH(processors.items, processors.count);
			current->number = strtoll(value, NULL, 10);
		} else if (!strcmp(name, "CPU implementer")) {
			implementer = strtoul(value, NULL, 0);
		} else if (current) {
			free(current->model);
			current->model = strcmp(name, "CPU part")
						 ? xstrdup(value)
						 : arm_model(implementer, strtoul(value, NULL, 0));
		}
	}
	return processors;
}

void processors_deinit(struct processors *processors)
{
	for (size_t i = 0; i < processors->count; i++)
		free(processors->items[i].model);
	free(processors->items);
}

const char *processors_model_of(const struct processors *processors, int64_t number)
{
	for (size_t i = 0; i < processors->count; i++)
		if (processors->items[i].number == number)
			return processors->items[i].model;
	return NULL;
}

char *processors_models(const struct processors *processors)
{
	STRLIST(models);
	for (size_t i = 0; i < processors->count; i++) {
		const char *model = processors->items[i].model;
		if (model && !strlist_has(&models, model))
			strlist_add(&models, model);
	}
	return strlist_join(&models, " + ");
}
