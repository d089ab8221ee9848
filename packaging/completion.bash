# Bash completion for llscope. Commands and options come from its own help.
# shellcheck shell=bash

_llscope() {
    local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]}
    local option=${COMP_WORDS[COMP_CWORD - 1]} words=
    # Bash splits --name=value at the sign.
    [[ $word == = ]] && word=
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]] && return

    if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\) .*/\1/p')"
    elif [[ $word == -* ]]; then
        words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-[^ ,]*\).*/\1/p')
    else
        case $option in
        --collect) words="calls blocks memory samples none" ;;
        --trace) words="calls memory" ;;
        --format) words="pprof callgrind chrome folded dot csv sample-profile" ;;
        --metric) words="cpu instructions calls misses reads writes allocations allocated compile" ;;
        --table) words="functions edges sites objects passes" ;;
        --expose) words="gdb perf" ;;
        --by) words="pass function pair file header template" ;;
        --sort) words=$("$program" "${COMP_WORDS[1]}" --help | sed -n 's/.*Sort keys: //p' | tr -d ,.) ;;
        esac
    fi
    local last=${word##*,}
    mapfile -t COMPREPLY < <(compgen -P "${word%"$last"}" -W "$words" -- "$last")
}

complete -o default -F _llscope llscope
