// Users keep these scripts in files, so later releases must go on answering what they ask:
//
//   plumb __complete SHELL LINE [WORD]
//
// LINE is the command up to the cursor, and WORD the end of it that bash will replace. The first line of the answer is
// "files", "directories" or "words", and a line for each word follows. No script evaluates any of it.

export const SHELLS = ["bash", "zsh", "fish"] as const;
export type Shell = (typeof SHELLS)[number];

const BASH = `_plumb() {
  local kind line
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r line; do COMPREPLY+=("$line"); done
  } < <(command "\${1/#\\~/$HOME}" __complete bash "\${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  case $kind:\${COMPREPLY[0]-} in
    files:*) compopt -o default ;;
    directories:*) compopt -o dirnames ;;
    words:*=) compopt -o nospace ;;
  esac 2>/dev/null
  return 0
}
complete -F _plumb plumb
`;

const ZSH = `#compdef plumb
_plumb() {
  local -a answer whole partial
  local program=\${(Q)words[1]}
  answer=("\${(@f)$(command "\${program/#\\~/$HOME}" __complete zsh "\${words[1,CURRENT]}" 2>/dev/null)}")
  [[ $PREFIX == -* ]] && compset -P 1 '*='
  case $answer[1] in
    files) _files ;;
    directories) _files -/ ;;
    words)
      partial=(\${(M)answer[2,-1]:#(*=|-*=:*)})
      whole=(\${answer[2,-1]:#(*=|-*=:*)})
      _describe plumb whole -- partial -S ''
      ;;
  esac
}
if [[ $funcstack[1] == _plumb ]]; then _plumb "$@"; else compdef _plumb plumb; fi
`;

const FISH = `function __plumb_complete
    set -l program (commandline -opc)[1]
    set -l answer (command $program __complete fish (commandline -cp | string collect) 2>/dev/null)
    # For a command that it does not know, fish completes paths, also after "=".
    switch "$answer[1]"
        case files
            complete -C "__plumb_path "(commandline -ct)
        case directories
            complete -C "__plumb_path "(commandline -ct) | string match -e -r '/$'
        case words
            string join \\n -- $answer[2..-1]
    end
end
complete -c plumb -f -a '(__plumb_complete)'
`;

export const SCRIPTS: Readonly<Record<Shell, string>> = { bash: BASH, zsh: ZSH, fish: FISH };
