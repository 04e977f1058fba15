#compdef permwrap

local -a agents help policy run subcommands
agents=(claude codex gemini opencode pi)
help=('--help[show help]')
policy=(
  $help
  '--project=[the folder that commands may use freely]:folder:_directories'
  '--config=[one more policy file]:file:_files'
  "--agent[also use the policy of this Pi agent]:name: "
  "--trust-project[let the project's policy files loosen the rules]"
)
run=(
  $policy
  '--ask=[what becomes of an ask]:mode:(auto deny allow)'
  '--asker=[have this program answer prompts]:program:_files'
  '--log=[write the audit log here]:file:_files'
  '--engine=[how calls are trapped]:engine:(kernel preload)'
  '--no-shortcuts[send every file call through the supervisor]'
)
subcommands=(
  ${^agents}':run this agent in the sandbox'
  'check:tell what the policy decides' 'policy:inspect or change the policy' 'setup:make an agent use permwrap'
  'session:run any other agent in the sandbox' 'watch:answer prompts here' 'audit:show what ran and what was refused'
  'changes:show which files commands have changed' 'undo:take changes back'
  'outside:ask to run one program without the sandbox'
  'doctor:test this machine' 'serve:the session as JSON lines' "hook:an agent's pre-tool hook"
)

local dashes=${words[(i)--]}
if (( dashes < CURRENT )); then
  shift $dashes words
  (( CURRENT -= dashes ))
  _normal
  return
fi
if [[ $words[2] == -* ]]; then
  _arguments -A '-*' $run '-c[run shell text]:text: ' '-l[as a login shell]' '--version[show the version]' \
    "1:agent:($agents)" '*::argument:_files'
  return
fi
if (( CURRENT == 2 )); then
  _describe subcommand subcommands
  return
fi

shift words
(( CURRENT-- ))
case $words[1] in
  claude|codex|gemini|opencode|pi) _files ;;
  check)
    _arguments $policy '--connect[a host to connect to]:host:_hosts' \
      '-c[shell text]:text: ' '--read[a path to read]:path:_files' '--write[a path to write]:path:_files' \
      '--tool[a tool call]:name: ' "--input[the tool's input]:JSON: " '--batch[answer lines on stdin]' '--json[answer in JSON]' ;;
  policy)
    local operand='*:file:_files'
    [[ $words[2] == allow ]] && operand="2:surface:(bash network need outside $(print {path,external_directory}{,_read,_write}))"
    [[ $words[CURRENT-1] == need ]] && operand='*:need:(gpg-signing ssh-agent pnpm-store)'
    [[ $words[2] == import ]] && operand='*:source:{compadd claude opencode; _files}'
    _arguments $policy '--json[print JSON]' '--exact[take the pattern literally]' '--remove[take it back]' \
        '--everywhere[for every project]' \
      '1:verb:(show lint init trust allow import)' $operand ;;
  setup) _arguments $help '--undo[take the changes back]' "1:agent:($agents)" ;;
  hook) _arguments $run '--timeout[how long the agent waits]:seconds: ' '1:agent:(claude codex gemini opencode)' ;;
  session) _arguments $run '--unconfined[leave the agent itself outside]' ;;
  serve) _arguments $run ;;
  outside) compadd -- -- --help ;;
  watch) _arguments $help ${(M)run:#--asker*} ;;
  doctor) _arguments $help ${(M)run:#--engine*} ;;
  changes)
    _arguments $help '--since[that run and all after it]:run: ' '--session[the last agent session]' {-p,--patch}'[show the changed lines]' \
      '--json[print JSON lines]' '--list[one line for each run]' ${(M)run:#--project*} '*:path:_files' ;;
  undo)
    _arguments $help '--since[that run and all after it]:run: ' '--session[the last agent session]' {-n,--dry-run}'[show what would be done]' \
      '--force[also replace later changes]' '--redo[take back the last undo]' ${(M)run:#--project*} '*:path:_files' ;;
  audit)
    _arguments $help {-f,--follow}'[go on printing]' '--json[print JSON lines]' '--summary[totals]' '--html[write a page]:file:_files' \
      '--tree[every run as a process tree]' '--session[one agent session]:id: ' \
      {-n,--last}'[the newest runs]:number: ' '--run[one run]:id: ' '--since[from this time]:time: ' '--until[up to this time]:time: ' \
      '--action[by answer]:action:(allow ask deny refused)' '--path[by path]:path:_files' '--command[by command]:text: ' \
      '--all[every project]' '--project=[another project]:folder:_directories' '--log[another log]:file:_files' '1::verb:(suggest)' ;;
esac
