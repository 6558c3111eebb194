/*
 * What a key stands for when it is not given. The code that reads the key takes it from here, and
 * so do docs/config.md, the schema and -help, so each number is written as people should see it.
 */
#pragma once

#define DEFAULT_TEXT(number) DEFAULT_TEXT_(number)
#define DEFAULT_TEXT_(number) #number

#define DEFAULT_PORT 22
#define DEFAULT_KNOWN_HOSTS "~/.ssh/known_hosts"
#define DEFAULT_LINK_TIMEOUT_S 30
#define DEFAULT_RECONNECTS 8

#define DEFAULT_TIMEOUT_S 900
/* The first frame holds the start-up, which would halve the frame rate of a short capture. */
#define DEFAULT_SKIPPED_REPLAY_FRAMES 1
#define DEFAULT_FTRACE_BUFFER_KIB 8000
#define DEFAULT_STACK_RATE_HZ 999

#define DEFAULT_WAIT_S 300
#define DEFAULT_PROCFS_ROOT "/proc"
#define DEFAULT_SYSFS_ROOT "/sys"

#define DEFAULT_CACHE_DIR "."
#define DEFAULT_UNPACK_LIMIT_GIB 64
#define DEFAULT_MAX_RUNS 40
#define DEFAULT_PICTURES 3
#define DEFAULT_PICTURE_TOLERANCE_PCT 0.5

#define DEFAULT_UPLOAD_SCRIPT "bq_insert_pb.py"
