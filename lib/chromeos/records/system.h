/* The Machine and SoftwareConfig records of a system, from one probe each. */
#pragma once

#include "chromeos/records/record.h"
#include "device/probe.h"

/* An owner is "user/NAME" or "lab/NAME". */
MUST_CHECK struct error *machine_check_owner(const char *owner);

/* An empty @name is a random one, and an empty @owner the user who is logged in there. */
MUST_CHECK struct error *machine_describe(const struct probe_site *site, const char *name,
					  const char *owner, struct json_object **out);

struct software_options {
	const char *id; /* NULL means a random one */
	bool skip_packages;
	const char *gentoo_db; /* NULL means /var/db/pkg */
};

MUST_CHECK struct error *software_describe(const struct probe_site *site,
					   const struct software_options *options,
					   struct json_object **out);
