# In ~/.bashrc: eval "$(ai sandbox completion bash)"

# Sends the line and the text that bash will replace; reads replacements, already quoted.
# They never pass through `compgen -W`, which would run a branch named $(like-this).
_ai_complete() {
  local reply
  COMPREPLY=()
  while IFS= read -r reply; do
    if [ -n "$reply" ]; then COMPREPLY[${#COMPREPLY[@]}]=$reply; fi
  done <<<"$(command ai sandbox complete bash "${COMP_LINE:0:$COMP_POINT}" "$2" 2>/dev/null)"
}

complete -o nospace -F _ai_complete ai
