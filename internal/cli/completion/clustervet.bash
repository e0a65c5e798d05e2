# bash completion for clustervet

_clustervet() {
	local line=${COMP_LINE:0:COMP_POINT} words output
	# COMP_WORDS is split at "=" too, so start from the line.
	read -ra words <<<"$line"
	[[ $line == *[[:space:]] ]] && words+=("")
	COMPREPLY=()
	if ! output=$("${words[0]}" __complete -- "${words[@]:1}" 2>/dev/null); then
		compopt -o default 2>/dev/null
		return
	fi
	[[ -n $output ]] || return
	while IFS= read -r line; do
		[[ $COMP_WORDBREAKS == *=* ]] && line=${line#*=}
		COMPREPLY+=("$line")
	done <<<"$output"
}

# bash 3, which macOS ships, has no compopt.
if type compopt &>/dev/null; then
	complete -F _clustervet clustervet
else
	complete -o default -F _clustervet clustervet
fi
