# shellcheck shell=sh disable=SC2154
# Looks at what any run needs. Given: dir, and program (the first word of the user's command).

echo "free $(free_kib "$dir")"
[ -z "$program" ] || ! has "$program" || echo "program $(command -v "$program")"
