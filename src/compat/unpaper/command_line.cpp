// The syntax of GNU getopt_long_only, which is how unpaper behaves.
#include <fmt/format.h>

#include <algorithm>

#include "compat/unpaper/option_table.h"
#include "core/text.h"

namespace framelane::unpaper {
namespace {

constexpr const char* kSeeHelp = "--help lists the options.";

struct Spelling {
  std::string_view name;
  const Option* option;
  bool is_original;
};

bool takes_value(const Option& option) { return !option.value.empty(); }
bool needs_value(const Option& option) {
  return takes_value(option) && !option.value.starts_with('[');
}

class Parser {
 public:
  explicit Parser(std::span<const std::string> words) : words_(words), groups_(run_options()) {
    std::ranges::move(stage_options(), std::back_inserter(groups_));
    for (const OptionGroup& group : groups_) {
      for (const Option& option : group.options) {
        for (const std::string_view name : split_list(option.names)) {
          (name.size() > 1 ? long_ : short_).push_back({name, &option, group.is_original});
        }
      }
    }
  }

  Options parse() && {
    while (!words_.empty() && !is_answered()) {
      const std::string& word = take_word();
      if (word == "--") {
        while (!words_.empty()) options_.names.push_back(take_word());
      } else if (word.size() > 1 && word.front() == '-') {
        read_option(word);
      } else {
        options_.names.push_back(word);
      }
    }
    return std::move(options_);
  }

 private:
  bool is_answered() const {
    return options_.request == Request::Help || options_.request == Request::Version;
  }

  const std::string& take_word() {
    const std::string& word = words_.front();
    words_ = words_.subspan(1);
    return word;
  }

  /// With one dash, a word is a long option if it can be, and else a run of short ones.
  void read_option(std::string_view word) {
    const bool has_two_dashes = word.starts_with("--");
    const std::string_view text = word.substr(has_two_dashes ? 2 : 1);
    const bool may_be_short = !has_two_dashes && find_short(text.front()) != nullptr;
    if (may_be_short && text.size() == 1) return read_short_options(text);

    const size_t equals = text.find('=');
    const Option* option = find_long(text.substr(0, equals), word);
    if (option == nullptr && may_be_short) return read_short_options(text);
    if (option == nullptr) throw unknown(word, text.substr(0, equals));
    if (equals == std::string_view::npos) return apply(*option, std::nullopt);
    if (!takes_value(*option)) {
      throw Error("E030", fmt::format("'{}' has a value, but the option takes none", word),
                  kSeeHelp);
    }
    apply(*option, text.substr(equals + 1));
  }

  void read_short_options(std::string_view letters) {
    for (size_t next = 0; next < letters.size() && !is_answered(); ++next) {
      const Option* option = find_short(letters[next]);
      if (option == nullptr) throw unknown(fmt::format("-{}", letters), letters);
      const std::string_view rest = letters.substr(next + 1);
      if (takes_value(*option) && !rest.empty()) return apply(*option, rest);
      apply(*option, std::nullopt);
    }
  }

  const Option* find_short(char letter) const {
    const auto found = std::ranges::find(short_, std::string_view(&letter, 1), &Spelling::name);
    return found != short_.end() ? found->option : nullptr;
  }

  /// By its whole name, or else by the start of only one name.
  const Option* find_long(std::string_view start, std::string_view word) const {
    std::vector<Spelling> fits;
    for (const Spelling& spelling : long_) {
      if (spelling.name == start) return spelling.option;
      if (!start.empty() && spelling.name.starts_with(start)) fits.push_back(spelling);
    }
    if (std::ranges::any_of(fits, &Spelling::is_original)) {
      std::erase_if(fits, [](const Spelling& spelling) { return !spelling.is_original; });
    }
    if (fits.size() <= 1) return fits.empty() ? nullptr : fits.front().option;
    throw Error("E030", fmt::format("option '{}' is ambiguous", word),
                fmt::format("Choose from --{}.", fmt::join(names_of(fits), ", --")));
  }

  static std::vector<std::string> names_of(const std::vector<Spelling>& spellings) {
    std::vector<std::string> names;
    names.reserve(spellings.size());
    for (const Spelling& spelling : spellings) names.emplace_back(spelling.name);
    return names;
  }

  Error unknown(std::string_view word, std::string_view name) const {
    const std::string nearest = nearest_name(name, names_of(long_));
    return {"E030", fmt::format("unknown option '{}'", word),
            nearest.empty() ? kSeeHelp : fmt::format("Did you mean --{}?", nearest)};
  }

  void apply(const Option& option, std::optional<std::string_view> attached) {
    Use use{split_list(option.names).front(), attached.value_or("")};
    if (!attached && needs_value(option)) {
      if (words_.empty()) {
        throw Error("E030", fmt::format("--{} needs a value: {}", use.name, option.value),
                    kSeeHelp);
      }
      use.value = take_word();
    }
    try {
      option.action(options_, use);
    } catch (const Error& error) {
      Diagnostic located = error.diagnostic();
      located.location.path = use.to_string();
      throw Error(std::move(located));
    }
  }

  std::span<const std::string> words_;
  std::vector<OptionGroup> groups_;
  std::vector<Spelling> long_;
  std::vector<Spelling> short_;
  Options options_;
};

}  // namespace

Options parse_command_line(std::span<const std::string> words) { return Parser(words).parse(); }

}  // namespace framelane::unpaper
