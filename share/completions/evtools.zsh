#compdef @PROGRAMS@
# Completion for all programs of evtools. It reads each program's --help, so it is never out of date.

local help=$(_call_program help $words[1] --help 2>/dev/null)
local -a found
case $words[CURRENT-1] in
--view | --from | --counters)
    found=(${(f)"$(sed -n '/^\(Views\|Formats\|Counters\):/,/^$/s/^  \([^ ]*\) *\(.*\)/\1:\2/p' <<<$help)"})
    ;;
-f | --format)
    found=($(sed -n 's/ ([^)]*)//g; s/,//g; s/.*--format FORMAT//p' <<<$help))
    ;;
*)
    [[ $PREFIX == -* ]] && found=(${(f)"$(sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\) [^ ]* *\(.*\)/\2:\3/p' <<<$help)"})
    ;;
esac
if (($#found)); then _describe choice found; else _files; fi
