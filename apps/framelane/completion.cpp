#include "completion.h"

#include <algorithm>

#include "catalog.h"
#include "commands.h"
#include "core/text.h"
#include "framelane/module_query.h"
#include "output.h"

namespace framelane::cli {
namespace {

constexpr std::string_view kBashScript = R"sh(_framelane() {
  local lines
  mapfile -t lines < <("${1/#\~/$HOME}" __complete "${COMP_LINE:0:COMP_POINT}" 2> /dev/null)
  COMPREPLY=()
  local ending
  for ending in "${lines[@]:1}"; do COMPREPLY+=("$2$ending"); done
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
  if [[ ${lines[0]-} == files ]]; then
    if [[ ${#COMPREPLY[@]} -eq 0 ]]; then
      compopt -o default
    else
      compopt -o filenames
      mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
    fi
  fi
}
complete -F _framelane framelane
)sh";

constexpr std::string_view kZshScript = R"sh(#compdef framelane
_framelane() {
  local -a lines found
  local ending
  lines=("${(@f)$(${(Q)~words[1]} __complete "${words[1,CURRENT-1]} $PREFIX" 2> /dev/null)}")
  for ending in "${(@)lines[2,-1]}"; do found+=("$PREFIX$ending"); done
  compadd -Q -S '' -- ${(M)found:#*=}
  compadd -Q -- ${found:#*=}
  if [[ $lines[1] == files ]]; then
    compset -P '*='
    _files
  fi
  (( compstate[nmatches] ))
}
if [[ $funcstack[1] == _framelane ]]; then _framelane "$@"; else compdef _framelane framelane; fi
)sh";

constexpr std::string_view kFishScript = R"sh(function __framelane_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -l lines ($program __complete "$words $word" 2> /dev/null)
    for ending in $lines[2..-1]
        printf '%s\n' "$word$ending"
    end
    if test "$lines[1]" = files
        set -l key (string match -r '^[^=]*=' -- $word)
        for path in (__fish_complete_path (string replace -r '^[^=]*=' '' -- $word))
            printf '%s\n' "$key$path"
        end
    end
end
complete -c framelane -f -a '(__framelane_complete)'
)sh";

using Words = std::vector<std::string_view>;

struct Candidates {
  std::vector<std::string> words;
  bool files = false;
};

std::vector<std::string> with_prefix(std::string_view prefix, std::vector<std::string> words) {
  for (std::string& word : words) word.insert(0, prefix);
  return words;
}

std::vector<std::string> tags_after(std::string_view prefix) {
  std::vector<std::string> tags;
  for (const std::string& tag : all_tags(Registry::shared())) {
    if (tag.starts_with(prefix)) tags.push_back(tag.substr(prefix.size()));
  }
  return tags;
}

Candidates values_of(const OptionSyntax& option) {
  if (option.name == "--tag" || option.name == "--exclude-tag") return {tags_after("")};
  if (option.name == "--backend") return {tags_after("backend:")};
  if (option.name == "type") return {Registry::shared().names()};
  const std::string_view value = option.value;
  const size_t brace = value.find('{');
  if (brace == std::string_view::npos && value.find('|') == std::string_view::npos) {
    return {.files = value.starts_with("TEXT") || value == "FILE" || value == "[FOLDER]"};
  }
  const Words choices =
      split_list(value.substr(brace == std::string_view::npos ? 0 : brace), "{,|}");
  return {{choices.begin(), choices.end()}};
}

Candidates properties_of(const ModuleSchema& schema, std::string_view current) {
  const size_t equals = current.find('=');
  if (equals == std::string_view::npos) {
    Candidates names{{"id=", "device="}};
    for (const PropertySpec& spec : schema.properties) names.words.push_back(spec.name + "=");
    return names;
  }
  const std::string_view key = current.substr(0, equals + 1);
  const PropertySpec* spec = schema.property(current.substr(0, equals));
  if (spec == nullptr) {
    return key == "device=" ? Candidates{with_prefix(key, {"auto", "cpu", "cuda"})} : Candidates{};
  }
  if (spec->type == PropertyType::Bool) return {with_prefix(key, {"true", "false"})};
  return {with_prefix(key, spec->choices), spec->type == PropertyType::String};
}

/// `before` are the pipeline's words so far.
Candidates in_pipeline(const Words& before, std::string_view current) {
  if (before.empty()) {
    Candidates start{.files = true};
    // Sources would bury the files, and finding them loads every family.
    if (current.empty() || current[0] < 'A' || current[0] > 'Z') return start;
    for (const ModuleSchema* source :
         find_modules(Registry::shared(), {.category = Category::Source})) {
      start.words.push_back(source->name);
    }
    return start;
  }
  const auto link = std::find_if(before.rbegin(), before.rend(), [](std::string_view word) {
    return word.ends_with('!') || word.ends_with(';');
  });
  if (link == before.rbegin()) return {Registry::shared().names()};
  const ModuleSchema* schema = find_schema(*link.base());
  return schema != nullptr ? properties_of(*schema, current) : Candidates{};
}

Candidates in_verb(const VerbSyntax& verb, const Words& before, std::string_view current) {
  const auto find_option = [&](std::string_view name) -> const OptionSyntax* {
    const auto found = std::ranges::find(verb.options, name, &OptionSyntax::name);
    return found != verb.options.end() && !found->value.empty() ? &*found : nullptr;
  };
  Words positionals;
  const OptionSyntax* waiting = nullptr;
  for (const std::string_view word : before) {
    if (waiting == nullptr && !word.starts_with('-')) positionals.push_back(word);
    waiting = waiting == nullptr ? find_option(word) : nullptr;
  }
  if (waiting != nullptr) return values_of(*waiting);
  if (const size_t equals = current.find('='); equals != std::string_view::npos) {
    if (const OptionSyntax* option = find_option(current.substr(0, equals))) {
      const Candidates values = values_of(*option);
      return {with_prefix(option->name + "=", values.words), values.files};
    }
  }
  // These two have parsers of their own, and mostly take files.
  if (verb.name == "unpaper" || verb.name == "bench") return {.files = true};
  if (current.starts_with('-') || verb.positional.name.empty()) {
    Candidates names;
    for (const OptionSyntax& option : verb.options) names.words.push_back(option.name);
    return names;
  }
  if (verb.positional.name == "pipeline") return in_pipeline(positionals, current);
  return values_of(verb.positional);
}

Candidates candidates(const std::vector<VerbSyntax>& verbs, const Words& before,
                      std::string_view current) {
  Candidates names{{"help", "--help", "--version"}};
  for (const VerbSyntax& verb : verbs) {
    names.words.push_back(verb.name);
    if (before.size() > 1 && before[1] == verb.name) {
      return in_verb(verb, {before.begin() + 2, before.end()}, current);
    }
  }
  return before.size() == 1 ? names : Candidates{};
}

}  // namespace

std::string complete(const std::vector<VerbSyntax>& verbs, std::string_view line) {
  // Quotes count as spaces, so that a pipeline completes alike as one argument and as many.
  constexpr std::string_view kSeparators = " \t\n'\"";
  const size_t start = line.find_last_of(kSeparators) + 1;
  const std::string_view current = line.substr(start);
  const Candidates found =
      candidates(verbs, split_list(line.substr(0, start), kSeparators), current);
  std::string answer = found.files ? "files\n" : "words\n";
  for (const std::string& word : found.words) {
    if (word.starts_with(current)) answer += word.substr(current.size()) + "\n";
  }
  return answer;
}

ExitStatus print_completion_script(const CompletionArguments& arguments) {
  print_line(arguments.shell == "bash"  ? kBashScript
             : arguments.shell == "zsh" ? kZshScript
                                        : kFishScript);
  return ExitStatus::Done;
}

}  // namespace framelane::cli
