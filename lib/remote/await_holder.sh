# shellcheck shell=sh disable=SC2154
# Stays until the watchdog behind the lock's entry $holder_entry has ended. That costs its measurement no
# more than the watchdog's own ticks do. Once we have gone, the echo ends this shell.

looks=0
while is_living "$holder_entry" && echo; do
	if [ $((looks += 1)) -le 10 ]; then sleep 1; else sleep 5; fi
done
