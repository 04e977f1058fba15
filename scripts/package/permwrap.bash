# shellcheck shell=bash
# bash completion for permwrap

_permwrap_words() {
    local policy='--project --config --agent --trust-project'
    local run="$policy --ask --asker --log --engine --no-shortcuts"
    case $1 in
    check) echo "$policy -c --read --write --connect --tool --input --batch --json" ;;
    policy) echo "show lint init trust allow import $policy --json --exact --everywhere --remove" ;;
    setup) echo pi opencode claude codex gemini --undo ;;
    hook) echo "$run claude codex gemini opencode --timeout" ;;
    session) echo "$run --unconfined" ;;
    serve) echo "$run" ;;
    outside) echo -- ;;
    watch) echo --asker ;;
    doctor) echo --engine ;;
    changes) echo --since --session --patch --json --list --project ;;
    undo) echo --since --session --dry-run --force --redo --project ;;
    audit) echo suggest --tree --follow --json --summary --html --last --session --run --since --until --action --path --command --all --project --log ;;
    *) echo "$run -c -l --version claude codex gemini opencode pi" ;;
    esac
}

_permwrap() {
    local word=${COMP_WORDS[COMP_CWORD]} i choices
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            if declare -F _command_offset >/dev/null; then
                _command_offset $((i + 1))
            elif ((i + 1 == COMP_CWORD)); then
                mapfile -t COMPREPLY < <(compgen -c -- "$word")
            fi
            return
        fi
        # What follows an agent's name is for the agent.
        [[ ${COMP_WORDS[i]} =~ ^(claude|codex|gemini|opencode|pi)$ && ($i == 1 || ${COMP_WORDS[1]} == -*) ]] && return
    done
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    --ask) choices='auto deny allow' ;;
    --engine) choices='kernel preload' ;;
    --action) choices='allow ask deny refused' ;;
    need) choices='gpg-signing ssh-agent pnpm-store' ;;
    import) choices='claude opencode' ;;
    -c | --project | --config | --agent | --asker | --log | --read | --write | --connect | --tool | --input | --html | --last | --run | \
        --since | --until | --path | --command | --timeout) return ;;
    *)
        choices="$(_permwrap_words "${COMP_WORDS[1]}") --help"
        if ((COMP_CWORD == 1)); then
            choices+=" check policy setup session watch outside changes undo audit doctor serve hook"
        elif [[ ${COMP_WORDS[*]:1:2} == 'policy allow' ]] && ((COMP_CWORD > 2)); then
            choices=$(echo --exact --everywhere --remove bash network need outside {path,external_directory}{,_read,_write})
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _permwrap permwrap
