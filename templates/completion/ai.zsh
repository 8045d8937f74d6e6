#compdef ai
# In ~/.zshrc: eval "$(ai sandbox completion zsh)"

# Sends the words; reads "files" or "words", then candidates, each with an optional tab and description.
_ai() {
  local line
  local -a lines whole partial
  local -i before=$compstate[nmatches]
  lines=("${(@f)$(command ai sandbox complete zsh "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  for line in "${(@)lines[2,-1]}"; do
    if [[ $line == *: ]]; then partial+=("$line"); else whole+=("${line/$'\t'/:}"); fi
  done
  (( $#whole )) && _describe -t values value whole
  (( $#partial )) && compadd -S '' -a partial
  if [[ $lines[1] == files ]]; then
    compset -P 1 '--*='
    _files
  fi
  (( compstate[nmatches] > before ))
}

if [[ $funcstack[1] == _ai ]]; then
  _ai "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
  compdef _ai ai
fi
