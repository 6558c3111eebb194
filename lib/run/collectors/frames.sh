# shellcheck shell=sh
# What the board has to log frames with, in the workload's environment.

! has_overlay_layer || echo "overlay 1"
has mangohud || exit 0
# Only since 0.6.9 does it tell its version; before, it would run a program of that name.
! mangohud --version >/dev/null 2>&1 </dev/null || echo "flushes 1"
# Its script knows where its libraries lie.
mangohud --dlsym env 2>/dev/null </dev/null |
	sed -n -e 's/^LD_PRELOAD=/env &/p' -e 's/^LD_LIBRARY_PATH=/env &/p' -e 's/^MANGOHUD_DLSYM=/env &/p'
echo "mangohud 1"
