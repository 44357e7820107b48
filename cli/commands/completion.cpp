#include <map>

#include <CLI/CLI.hpp>

#include "cli/commands/commands.hpp"

namespace ferry::cli {
namespace {

// Each asks the binary what may follow; see cli/completion.hpp.

constexpr std::string_view bash_script = R"script(_ferry() {
    local word
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        case $word in
            :files) compopt -o default ;;
            :folders) compopt -o dirnames ;;
            *) COMPREPLY+=("$word") ;;
        esac
    done < <("${1/#\~/$HOME}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2> /dev/null)
}
complete -F _ferry ferry
)script";

constexpr std::string_view zsh_script = R"script(#compdef ferry
_ferry() {
    local -a lines
    lines=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}" 2> /dev/null)"})
    case $lines[1] in
        :files) _files ;;
        :folders) _files -/ ;;
        *) lines=("${(@)lines/$'\t'/:}") && _describe ferry lines ;;
    esac
}
if [[ $funcstack[1] == _ferry ]]; then _ferry "$@"; else compdef _ferry ferry; fi
)script";

constexpr std::string_view fish_script = R"script(function __ferry_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    for line in ($words[1] __complete $words[2..] "$typed" 2> /dev/null)
        switch $line
            case :files
                __fish_complete_path "$typed"
            case :folders
                __fish_complete_directories "$typed"
            case '*'
                printf '%s\n' $line
        end
    end
end
complete --command ferry --no-files --arguments '(__ferry_complete)'
)script";

}  // namespace

action define_completion(CLI::App& options) {
    static const std::map<std::string, std::string_view> scripts{
        {"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}};
    const auto shell = std::make_shared<std::string>();
    options.add_option("SHELL", *shell, "Try it with: source <(ferry completion bash)")
        ->required()
        ->check(CLI::IsMember(scripts))
        ->option_text("bash|zsh|fish");
    return [shell]() -> result<exit_status> {
        print(scripts.at(*shell));
        return exit_status::done;
    };
}

}  // namespace ferry::cli
