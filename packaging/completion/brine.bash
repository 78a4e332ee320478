# shellcheck shell=bash
# Completion for Brine's commands. The program finds the candidates; they are quoted here, and never expanded.
_brine() {
	local program=brine-minion words candidate typed
	[[ -x /usr/bin/brine ]] && program=brine
	# COMP_WORDS is also split at : and =, which ids and flags may hold. Without -r, read undoes the quoting below.
	# shellcheck disable=SC2162
	read -a words <<<"${COMP_LINE:0:COMP_POINT}"
	[[ -z $2 && ${COMP_LINE:COMP_POINT-1:1} == [[:space:]] ]] && words+=('')
	typed=${words[${#words[@]} - 1]}
	COMPREPLY=()
	while IFS= read -r candidate; do
		# Bash replaces only what follows the last colon.
		[[ $typed == *:* && $COMP_WORDBREAKS == *:* ]] && candidate=${candidate#"${typed%:*}":}
		printf -v candidate %q "$candidate"
		COMPREPLY+=("$candidate")
	done < <("$program" complete "${words[@]}" 2>/dev/null)
}
complete -o default -F _brine @COMMANDS@
