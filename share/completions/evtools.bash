# Completion for all programs of evtools. It reads each program's --help, so it is never out of date.

# _evtools_values OPTION: prints the values that the help on stdin gives for the option. They stand either in a list
# below the options, or beside the option as in "--by rank|thread".
_evtools_values() {
    case $1 in
    --view | --from | --counters | --class | --exclude-class)
        local -A lists=([--view]=Views [--from]=Formats [--counters]=Counters)
        sed -n "/^${lists[$1]:-Classes}:/,/^\$/s/^  \([^ ]*\).*/\1/p"
        ;;
    *)
        sed -En "s/^  ($1, --[a-z-]+|(-.,|   ) $1) ([^ ]+).*/\3/p" | tr '|' '\n' |
            sed -En 's/^([a-z][a-z0-9+-]*=?)[A-Z]*$/\1/p'
        ;;
    esac
}

_evtools() {
    local current=$2 previous=$3 help words='' chosen=''
    help=$("$1" --help 2>/dev/null) || return
    if [[ $current == -* ]]; then
        words=$(sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p' <<<"$help")
    elif [[ $previous =~ ^-[a-z-]+$ ]]; then
        words=$(_evtools_values "$previous" <<<"$help")
        [[ $current == *,* ]] && chosen=${current%,*},
    fi
    mapfile -t COMPREPLY < <(compgen -P "$chosen" -W "$words" -- "${current#"$chosen"}" || true)
}

complete -o default -F _evtools @PROGRAMS@
