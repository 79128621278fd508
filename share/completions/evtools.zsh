#compdef @PROGRAMS@
# Completion for all programs of evtools. It reads each program's --help, so it is never out of date.
# The values of an option stand either in a list below the options, or beside the option as in "--by rank|thread".

local help=$(_call_program help $words[1] --help 2>/dev/null) option=$words[CURRENT-1]
local -A lists=(--view Views --from Formats --counters Counters --class Classes --exclude-class Classes)
local -a found
if [[ $PREFIX == -* ]]; then
    # The text of an option with a long list of values begins on the next line.
    found=(${(f)"$(sed -En '/^  (-.,|   ) --[a-z-]+ [^ ]+$/N; s/^  (-.,|   ) (--[a-z-]+) [^[:space:]]*\s*/\2:/p' <<<$help)"})
elif [[ -n ${lists[$option]} ]]; then
    found=(${(f)"$(sed -n "/^${lists[$option]}:/,/^\$/s/^  \([^ ]*\) *\(.*\)/\1:\2/p" <<<$help)"})
elif [[ $option =~ '^-[a-z-]+$' ]]; then
    found=($(sed -En "s/^  ($option, --[a-z-]+|(-.,|   ) $option) ([^ ]+).*/\3/p" <<<$help | tr '|' '\n' |
        sed -En 's/^([a-z][a-z0-9+-]*=?)[A-Z]*$/\1/p'))
fi
if (($#found)); then
    compset -P '*,'
    _describe choice found
else
    _files
fi
