# shellcheck shell=sh disable=SC2154,SC2016
# Kernel tracing with a shell alone. All happens in an instance of our own, so that nobody else's
# tracing is disturbed. Given: buffer_kib, and events, which are the user's own.

STANDARD_EVENTS='
sched/sched_switch sched/sched_wakeup sched/sched_wakeup_new sched/sched_waking
sched/sched_migrate_task
sched/sched_process_fork sched/sched_process_exec sched/sched_process_exit
irq/irq_handler_* irq/softirq_entry irq/softirq_exit ipi/ipi_entry ipi/ipi_exit
irq_vectors/local_timer_* irq_vectors/reschedule_* irq_vectors/call_function_* irq_vectors/irq_work_*
block/block_bio_queue sched/sched_blocked_reason
drm/drm_vblank_event* dma_fence/dma_fence_signaled fence/fence_signaled
amdgpu/amdgpu_cs_ioctl amdgpu/amdgpu_sched_run_job amdgpu/amdgpu_vm_flush
i915/i915_request_* i915/i915_gem_request_* i915/intel_engine_notify i915/intel_gpu_freq_change
i915/i915_flip_* i915/i915_pipe_update_vblank_evaded
drm_msm/msm_gpu_submit* drm_msm_gpu/msm_gpu_submit* drm_msm_gpu/msm_gpu_freq_change drm_msm_gpu/msm_gpu_preemption_*
gpu_scheduler/*'

undo=$undo_dir/undo.1-ftrace

find_instance() {
	for root in /sys/kernel/tracing /sys/kernel/debug/tracing; do
		instance=$root/instances/${work##*/.}
		[ ! -d $root/instances ] || return 0
	done
	return 1
}

# Changes nothing.
check_tracing() {
	if find_instance; then
		[ -w "$root/instances" ]
	else
		grep -q tracefs /proc/filesystems || fail "this kernel has no tracefs: it must be built with CONFIG_FTRACE"
		[ "$(id -u)" = 0 ]
	fi || fail "tracefs needs root on this board: log in as root"
}

start_tracing() {
	check_tracing
	if ! find_instance; then
		echo 'umount /sys/kernel/tracing 2>/dev/null; true' >"$undo_dir/undo.2-tracefs" || exit
		{ mount -t tracefs nodev /sys/kernel/tracing && find_instance; } || fail "cannot mount tracefs"
	fi
	# A reader that was just ended may hold the instance a moment longer.
	echo "for try in 1 2 3; do [ ! -d $instance ] || rmdir $instance && exit; sleep 1; done; exit 1" >"$undo" || exit
	[ ! -d "$instance" ] || rmdir "$instance"
	mkdir "$instance" && cd "$instance" || exit

	echo 0 >tracing_on
	echo mono >trace_clock || fail "this kernel has no trace clock \"mono\""
	echo "$buffer_kib" >buffer_size_kb || fail "the board cannot spare $buffer_kib KiB for each CPU: lower ftraceBufferKiB"
	for option in record-tgid copy_trace_marker; do
		[ ! -e options/$option ] || echo 1 >options/$option
	done
	cd events || exit
	for event in $STANDARD_EVENTS; do
		[ ! -e "$event/enable" ] || echo 1 >"$event/enable"
	done
	[ -e sched/sched_switch ] || fail "this kernel has no scheduler events"
	set -f
	for event in $events; do
		case $event in
		!interrupts)
			for system in irq irq_vectors ipi; do
				[ ! -d $system ] || echo 0 >$system/enable
			done
			continue
			;;
		*:*) ;;
		*) [ ! -d "${event#!}" ] || event="$event:*" ;;
		esac
		echo "$event" 2>/dev/null >>../set_event || fail "this kernel has no event $event; available_events in $root lists those it has"
	done
	echo 1 >../tracing_on
}

section() {
	printf '\036%s\n' "$*"
}

# Reading consumes the buffer, and blocks once that is empty; busybox's dd has no "nonblock".
drain() {
	dd if="$1/trace_pipe_raw" bs=65536 >>"$work/ftrace.pages" 2>"$work/said" &
	reader=$!
	while inspect $reader && [ "$state" != Z ]; do
		grep -q '^entries: 0$' "$1/stats" && inspect $reader && [ "$state" = S ] && break
		nap
	done
	kill $reader 2>/dev/null
	wait $reader 2>/dev/null
	{ grep -q '^entries: 0$' "$1/stats" && ! grep -q 'No space' "$work/said"; } ||
		fail "cannot copy the trace buffer: $(cat "$work/said")"
}

# One process for each run of events of a system, since a slow board takes long to start one.
copy_formats() {
	system=ftrace
	set -- "$root"/events/ftrace/*/format
	# shellcheck disable=SC2013 # the names are single words
	for event in $(cat set_event) :; do
		if [ "${event%%:*}" != "$system" ]; then
			section "format $system"
			cat "$@"
			system=${event%%:*}
			set --
		fi
		set -- "$@" "$root/events/$system/${event#*:}/format"
	done
}

stop_tracing() {
	{ find_instance && cd "$instance" && echo 0 >tracing_on; } || fail "our tracing instance has gone"
	exec >"$work/ftrace.meta"
	true >"$work/ftrace.pages"
	section byte_order
	dd if=/proc/self/exe bs=1 skip=5 count=1 2>/dev/null
	section uname
	printf %s "$(uname -snrm)"
	section kallsyms
	sed -n '/ tracing_mark_write$/{p;q;}' /proc/kallsyms
	for file in events/header_page events/header_event trace_clock $root/printk_formats $root/saved_cmdlines $root/saved_tgids; do
		section "${file##*/}"
		cat "$file" 2>/dev/null
	done
	copy_formats
	cpu=0
	while [ -d per_cpu/cpu$cpu ]; do
		section stats
		cat per_cpu/cpu$cpu/stats
		grep -q '^entries: [1-9]' per_cpu/cpu$cpu/stats && drain per_cpu/cpu$cpu
		section "pages_end $(listed size "$work/ftrace.pages")"
		cpu=$((cpu + 1))
	done
	section end || fail "the board's disk is full"
	cd / && sh "$undo" && rm "$undo"
}
