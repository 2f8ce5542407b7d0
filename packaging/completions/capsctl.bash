# shellcheck shell=bash
# The words come from the program's own help, so they cannot fall behind it.
_capsctl() {
  local current=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words=
  if ((COMP_CWORD == 1)); then
    words=$("$1" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
  elif [[ $current == -* ]]; then
    words=$("$1" "$command" --help 2>/dev/null | grep '^  -' | cut -c1-28 | grep -o -e '--[a-z-]*')
  else
    local previous=${COMP_WORDS[COMP_CWORD - 1]} start='\[\?'
    [[ $previous == -* ]] && start="$previous "
    words=$("$1" "$command" --help 2>/dev/null | sed -n "s/^  $start\([a-z][a-z|]*\)]\? .*/\1/p" | tr '|' ' ')
    case $previous in
    --wave) words='32 64' ;;
    --file | --toolchain | --snapshot | --sysroot | --record | --password-file | check) ;;
    *) words=${words:-all native $("$1" targets 2>/dev/null)} ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _capsctl capsctl
