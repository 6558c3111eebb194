# shellcheck shell=sh disable=SC2154
# Reads the git repository $repo, and builds its commits. A list has a row for each commit, the
# newest first: its hash and its parents', a tab, and its subject.

# Inside a hook, these would lead every git to the user's index.
# shellcheck disable=SC2046
unset $(git rev-parse --local-env-vars | grep -v CONFIG) CDPATH

fail() {
	echo "$*" >&2
	exit 1
}

rows() {
	git -C "$repo" rev-list --encoding=UTF-8 --format='>%H %P%x09%s' "$@" -- | sed -n 's/^>//p'
}

resolve() {
	git -C "$repo" rev-parse -q --verify --end-of-options "$1^{commit}" ||
		fail "\"$1\" is no commit of the repository in $(cd "$repo" && pwd)"
}

list_range() {
	said=$(git -C "$repo" rev-parse --git-dir 2>&1) ||
		fail "$repo: ${said#fatal: }; name the repository with -repo"
	good=$(resolve "$1") && bad=$(resolve "$2") || exit
	[ "$good" != "$bad" ] || fail "both ends are the commit $good"
	if ! git -C "$repo" merge-base --is-ancestor "$good" "$bad"; then
		base=$(git -C "$repo" merge-base "$good" "$bad") ||
			fail "$1 and $2 have no history in common; is this a shallow clone?"
		[ "$base" != "$bad" ] ||
			fail "$2 is older than $1: write $2..$1, which finds a change in either direction"
		fail "$1 is no ancestor of $2. They forked at $base: bisect from there to each"
	fi
	if git -C "$repo" config --get-regexp '^remote\..*\.promisor$' true >/dev/null &&
		git -C "$repo" rev-list --objects --missing=print "$bad" --not "$good^@" -- | grep -q '^?'; then
		fail "$repo is a partial clone, and lacks files of these commits: bisect a full one"
	fi
	# From BAD down, by the first parent that leads to GOOD.
	path=$(rows --ancestry-path "$good..$bad")
	[ -n "$path" ] || exit 1
	printf '%s\n' "$path" | awk -F '\t' -v at="$bad" -v good="$good" '
		{ split($1, hashes, " "); row[hashes[1]] = $0 }
		END {
			while (at in row) {
				print row[at]
				split(row[at], fields, "\t")
				count = split(fields[1], hashes, " ")
				for (i = 2; i <= count && !(hashes[i] in row) && hashes[i] != good; i++)
					continue
				at = hashes[i]
			}
		}'
	rows -1 "$good"
}

list_parents() {
	git -C "$repo" rev-parse "$1^@"
}

# Up to $1, from the last of its first parents that the commits in $2 have too.
list_branch() {
	# shellcheck disable=SC2086
	own=$(git -C "$repo" rev-list --count --first-parent "$1" --not $2 --) || exit
	rows --first-parent "-$((own + 1))" "$1"
}

ours() {
	git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.sparseCheckout=false \
		-c submodule.recurse=false -c gc.auto=0 "$@"
}

# The commit $2 of the git directory $1, in the new directory $3. Its tags are for git describe.
check_out() {
	format=$(git --git-dir="$1" rev-parse --show-object-format) &&
		ours init -q --template= --object-format="$format" "$3" &&
		echo "$1/objects" >"$3/.git/objects/info/alternates" &&
		{ [ ! -f "$1/shallow" ] || cp "$1/shallow" "$3/.git/"; } &&
		git --git-dir="$1" for-each-ref --format='%(objectname) %(refname)' refs/tags \
			>"$3/.git/packed-refs" &&
		echo "$2" >"$3/.git/HEAD" &&
		ours -C "$3" reset -q --hard "$2"
}

git_dir_of() {
	(cd "$1" && cd "$(git rev-parse --git-common-dir)" && pwd)
}

# Fills the submodules of the checkout $3 from those of the git directory $1 and its work tree $2.
# Nothing is fetched: one that the user has not set up stays empty, as it is there.
check_out_submodules() {
	[ -f "$3/.gitmodules" ] || return 0
	git config -z -f "$3/.gitmodules" --get-regexp '^submodule\..*\.path$' | tr '\0' '\n' |
		while IFS= read -r key && IFS= read -r path; do
			entry=$(ours -C "$3" --literal-pathspecs ls-tree HEAD -- "$path")
			[ "${entry%% *}" = 160000 ] || continue
			commit=$(ours -C "$3" rev-parse "HEAD:$path")
			name=${key#submodule.}
			from=$1/modules/${name%.path}
			[ ! -e "$2/$path/.git" ] || from=$(git_dir_of "$2/$path")
			if [ ! -d "$from" ]; then
				echo "The submodule $path is not set up in $repo, so it stays empty."
				continue
			fi
			(check_out "$from" "$commit" "$3/$path" &&
				check_out_submodules "$from" "$2/$path" "$3/$path") </dev/null || exit
		done
}

remove() {
	rm -rf "$@" 2>/dev/null || { chmod -R u+w "$@" && rm -rf "$@"; }
}

# Builds the commit $1 by the line $2, which fills $3/files, and keeps what it gives in $4.
build() {
	from=$(git_dir_of "$repo") && tree=$(git -C "$repo" rev-parse --show-toplevel 2>/dev/null || echo "$from") &&
		remove "${3%-*}"-* "$4" && mkdir -p "$3/files" "$4" || exit
	check_out "$from" "$1" "$3/source" </dev/null || exit
	if ! check_out_submodules "$from" "$tree" "$3/source" >"$4/build.log" 2>&1; then
		echo "failed a submodule lacks the commit that it names; fetch that"
	elif (cd "$3/source" && exec sh -c "$2") </dev/null >>"$4/build.log" 2>&1; then
		# A link among the products may lead into the checkout.
		cp -RLp "$3/files" "$4/files" 2>>"$4/build.log" || echo "failed its products cannot be copied"
	else
		echo "failed the build ended with exit status $?"
	fi
	remove "$3"
}
