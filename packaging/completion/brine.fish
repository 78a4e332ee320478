function __brine_candidates
    set -l program brine-minion
    test -x /usr/bin/brine; and set program brine
    set -l typed (commandline --current-token --cut-at-cursor | string unescape)
    $program complete (commandline --tokenize --current-process --cut-at-cursor) "$typed" 2>/dev/null
end

for command in @COMMANDS@
    complete --command $command --erase
    complete --command $command --no-files --condition 'count (__brine_candidates) >/dev/null' --arguments '(__brine_candidates)'
end
