# Completion for all programs of evtools. It reads each program's --help, so it is never out of date.

_evtools() {
    local current=$2 previous=$3 help words
    help=$("$1" --help 2>/dev/null) || return
    case $previous in
    --view | --from | --counters) words=$(sed -n '/^\(Views\|Formats\|Counters\):/,/^$/s/^  \([^ ]*\).*/\1/p' <<<"$help") ;;
    -f | --format) words=$(sed -n 's/ ([^)]*)//g; s/,//g; s/.*--format FORMAT//p' <<<"$help") ;;
    *) [[ $current == -* ]] && words=$(sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p' <<<"$help") ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _evtools @PROGRAMS@
