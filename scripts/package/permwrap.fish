# fish completion for permwrap

# Whether the subcommand is one of those given. A run counts as "run", what follows an agent's name as "agent", and nothing after -- counts.
function __permwrap_in
    set -l words (commandline -opc)
    contains -- -- $words; and return 1
    string match -qr '^[a-z]' -- "$words[2]"; or set words[2] run
    set -l agents '^(claude|codex|gemini|opencode|pi)$'
    if string match -qr $agents -- $words[2]; or begin; test $words[2] = run; and string match -qr $agents -- $words; end
        set words[2] agent
    end
    contains -- $words[2] $argv
end

# Whether these are the words so far, apart from the options of `policy allow`.
function __permwrap_after
    set -l words (string match -rv -- '^--(exact|everywhere|remove)$' (commandline -opc))
    test "$words[2..]" = "$argv"
end

function __permwrap_program
    set -l words (commandline -opc) (commandline -ct)
    complete -C (string join ' ' -- $words[(math (contains -i -- -- $words) + 1)..])
end

function __permwrap_for -a subcommands
    complete -c permwrap -n "__permwrap_in $subcommands" $argv[2..]
end

complete -c permwrap -f
complete -c permwrap -n 'contains -- -- (commandline -opc)' -a '(__permwrap_program)'
complete -c permwrap -n __permwrap_after -a 'check policy setup session watch outside changes undo audit doctor serve hook'
complete -c permwrap -n '__permwrap_after policy' -a 'show lint init trust allow import'
complete -c permwrap -n '__permwrap_after policy allow' -a 'bash network need outside {path,external_directory}{,_read,_write}'
complete -c permwrap -n '__permwrap_after policy allow need' -a 'gpg-signing ssh-agent pnpm-store'
complete -c permwrap -n '__permwrap_after policy import' -F -a 'claude opencode'
complete -c permwrap -n '__permwrap_after audit' -a suggest

set -l runs 'run session serve hook'
__permwrap_for run -a 'claude codex gemini opencode pi' -d 'Run this agent in the sandbox'
__permwrap_for "$runs check policy setup watch outside changes undo audit doctor" -l help
__permwrap_for "$runs check policy changes undo audit" -l project -xa '(__fish_complete_directories)' -d 'The folder that commands may use freely'
__permwrap_for "$runs check policy" -l config -rF -d 'One more policy file'
__permwrap_for "$runs check policy" -l agent -x -d 'Also use the policy of this Pi agent'
__permwrap_for "$runs check policy" -l trust-project -d "Let the project's policy files loosen the rules"
__permwrap_for $runs -l ask -xa 'auto deny allow' -d 'What becomes of an ask'
__permwrap_for "$runs watch" -l asker -rF -d 'Have this program answer prompts'
__permwrap_for "$runs audit" -l log -rF -d 'The audit log'
__permwrap_for "$runs doctor" -l engine -xa 'kernel preload' -d 'How calls are trapped'
__permwrap_for $runs -l no-shortcuts -d 'Send every file call through the supervisor'
__permwrap_for 'run check' -s c -x -d 'Shell text'
__permwrap_for run -s l -d 'As a login shell'
__permwrap_for run -l version
__permwrap_for session -l unconfined -d 'Leave the agent itself outside'
__permwrap_for 'check policy changes audit' -l json -d 'Print JSON'
__permwrap_for check -l read -l write -rF -d 'A path'
__permwrap_for check -l connect -x -d 'A host, with or without a port'
__permwrap_for check -l tool -l input -x -d 'A tool call'
__permwrap_for check -l batch -d 'Answer lines on stdin'
__permwrap_for policy -l everywhere -d 'For every project'
__permwrap_for policy -l exact -d 'Take the pattern literally'
__permwrap_for policy -l remove -d 'Take it back'
__permwrap_for setup -a 'pi opencode claude codex gemini'
__permwrap_for setup -l undo -d 'Take the changes back'
__permwrap_for hook -a 'claude codex gemini opencode'
__permwrap_for hook -l timeout -x -d 'How long the agent waits'
__permwrap_for 'agent changes undo' -F
__permwrap_for 'changes undo' -l since -x -d 'That run and all after it'
__permwrap_for 'changes undo' -l session -d 'The last agent session'
__permwrap_for changes -s p -l patch -d 'Show the changed lines'
__permwrap_for changes -l list -d 'One line for each run'
__permwrap_for undo -s n -l dry-run -d 'Show what would be done'
__permwrap_for undo -l force -d 'Also replace later changes'
__permwrap_for undo -l redo -d 'Take back the last undo'
__permwrap_for audit -s f -l follow -d 'Go on printing'
__permwrap_for audit -l tree -d 'Every run as a process tree'
__permwrap_for audit -l summary -d Totals
__permwrap_for audit -l all -d 'Every project'
__permwrap_for audit -l html -rF -d 'Write a page'
__permwrap_for audit -l action -xa 'allow ask deny refused' -d 'A filter'
__permwrap_for audit -s n -l last -l session -l run -l since -l until -l path -l command -x -d 'A filter'
