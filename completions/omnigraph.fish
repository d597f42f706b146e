# Fish completion for omnigraph. The program itself knows its commands, flags, branches and types.

function __omnigraph_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l token (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    set -l partial (string unescape -- "$token")
    set -l answers ($program __complete $words[2..] "$partial" 2>/dev/null)
    if test "$answers[1]" = :files
        # Fish offers files for a command that it knows nothing about, also after --flag=.
        complete --do-complete "__omnigraph_files $token"
    else
        string join \n -- $answers
    end
end

complete --command omnigraph --no-files --arguments '(__omnigraph_complete)'
