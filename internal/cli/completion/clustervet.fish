# fish completion for clustervet

function __clustervet_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    if not $words[1] __complete -- $words[2..-1] "$current" 2>/dev/null
        set -l flag (string match -r -- '^--[^=]*=' "$current")
        for path in (__fish_complete_path (string replace -r -- '^--[^=]*=' '' "$current"))
            echo "$flag$path"
        end
    end
end

complete -c clustervet -f -a '(__clustervet_complete)'
