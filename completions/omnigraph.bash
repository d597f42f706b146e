# Bash completion for omnigraph. The program itself knows its commands, flags, branches and types.

_omnigraph() {
  # Bash breaks words at = and :, and leaves their quotes on. Take the line apart afresh.
  local line=${COMP_LINE:0:COMP_POINT} word='' quote='' char i
  local -a words=() answers
  for ((i = 0; i < ${#line}; i++)); do
    char=${line:i:1}
    if [[ $char == "\\" && $quote != "'" ]]; then
      i=$((i + 1))
      word+=${line:i:1}
    elif [[ $char == "$quote" ]]; then
      quote=''
    elif [[ -z $quote && $char == [\"\'] ]]; then
      quote=$char
    elif [[ -n $quote || $char != [[:space:]] ]]; then
      word+=$char
    elif [[ ${line:i-1:1} != [[:space:]] ]]; then
      words+=("$word")
      word=''
    fi
  done

  mapfile -t answers < <("${words[0]/#\~\//$HOME/}" __complete "${words[@]:1}" "$word" 2>/dev/null)
  COMPREPLY=()
  if [[ ${answers[0]-} == :files ]]; then
    compopt -o default
    return
  fi
  # Bash replaces only $2, the part of the word after its last break.
  local kept=${word%"$2"}
  answers=("${answers[@]%%$'\t'*}")
  COMPREPLY=("${answers[@]#"$kept"}")
  if [[ ${answers[0]-} == *: ]]; then compopt -o nospace; fi
}

complete -F _omnigraph omnigraph
