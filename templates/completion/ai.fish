# In ~/.config/fish/config.fish: ai sandbox completion fish | source

# Sends the words; reads "files" or "words", then candidates, each with an optional tab and description.
function __ai_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -e words[1]
    set -l lines (command ai sandbox complete fish $words "$current" 2>/dev/null)
    if test "$lines[1]" = files
        # Fish completes files for a command that it does not know.
        complete -C "__ai_files $current"
    end
    set -e lines[1]
    string join \n -- $lines
end

complete -c ai -e
complete -c ai -f -a '(__ai_complete)'
