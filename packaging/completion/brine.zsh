#compdef @COMMANDS@
local program=brine-minion
[[ -x /usr/bin/brine ]] && program=brine
local -a candidates=(${(f)"$($program complete "${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
compadd -a candidates || _files
