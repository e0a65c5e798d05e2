#compdef clustervet

_clustervet() {
	local output
	if output=$(${words[1]} __complete -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null); then
		compadd -- ${(f)output}
	else
		compset -P '--[^=]#='
		_files
	fi
}

# The file works both from fpath and when it is sourced.
if [[ $funcstack[1] == _clustervet ]]; then
	_clustervet "$@"
else
	compdef _clustervet clustervet
fi
