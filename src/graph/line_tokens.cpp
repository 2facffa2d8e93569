#include "graph/line_tokens.h"

#include <string>
#include <utility>

#include "core/passwords.h"

namespace framelane {
namespace {

using Type = LineToken::Type;

constexpr size_t kMaxTokens = 1'000'000;
constexpr size_t kLongestPassword = 1024;
constexpr std::string_view kSpaces = " \t\r\n";

/// The length of the space that `rest` starts with. A backslash before a line break is part of it.
size_t leading_space(std::string_view rest) {
  if (rest.starts_with("\\\n") || rest.starts_with("\\\r")) return 2;
  return rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\r' || rest[0] == '\n' ? 1 : 0;
}

class Splitter {
 public:
  Splitter(std::string_view line, const TextPositions& positions)
      : line_(line), positions_(positions) {}

  /// Throws Error.
  std::vector<LineToken> split() {
    std::vector<LineToken> tokens;
    while (at_ < line_.size()) {
      if (const size_t space = leading_space(line_.substr(at_)); space > 0) {
        at_ += space;
      } else if (tokens.size() == kMaxTokens) {
        fail("E011", at_, "the line has more words than the limit of " + std::to_string(kMaxTokens),
             "Split the pipeline.");
      } else if (at_separator()) {
        tokens.push_back({line_[at_] == '!' ? Type::Link : Type::ChainEnd, at_});
        ++at_;
      } else {
        tokens.push_back(word());
      }
    }
    tokens.push_back({Type::ChainEnd, at_});
    for (size_t next = 1; next < tokens.size(); ++next) {
      refuse_split_password(tokens[next - 1], tokens[next]);
    }
    return tokens;
  }

 private:
  bool at_separator() const { return line_[at_] == '!' || line_[at_] == ';'; }

  /// The pieces of a password that lacks its quotes would be named in messages of their own.
  void refuse_split_password(const LineToken& token, const LineToken& next) const {
    const bool is_password = token.type == Type::Assignment && names_password(token.key);
    const bool is_url = (token.key + token.text).find("://") != std::string::npos;
    if (!is_password && !is_url) return;
    const std::string_view rest = line_.substr(next.offset, kLongestPassword);
    const std::string_view run = rest.substr(0, rest.find_first_of(kSpaces));
    const char last = line_[next.offset - 1];
    const bool runs_on = kSpaces.find(last) == std::string_view::npos && last != '"' &&
                         last != '\'' && run.size() > 1 &&
                         (is_password || run.find('@') != std::string_view::npos);
    const bool is_key = token.key.find("://") != std::string::npos;
    if (runs_on || is_key || next.type == Type::Word) {
      fail("E021", is_key ? token.offset : next.offset,
           "expected key=value or ' ! ', but found what may be part of a password",
           "Write key=\"value\" for a value that holds spaces, '!' or ';', and put ' ! ' between "
           "modules.");
    }
  }

  LineToken word() {
    LineToken token{.offset = at_};
    if (line_[at_] == '@') {
      token.type = Type::Reference;
      ++at_;
    }
    while (at_ < line_.size() && !at_separator() && leading_space(line_.substr(at_)) == 0) {
      const char letter = line_[at_++];
      if (letter == '"' || letter == '\'') {
        append_quoted(letter, token.text);
      } else if (letter == '\\') {
        if (at_ == line_.size()) {
          fail("E020", at_ - 1, "the line ends with a backslash",
               "Remove it, or write it twice for a backslash.");
        }
        token.text += line_[at_++];
      } else if (letter == '=' && token.type == Type::Word) {
        token.type = Type::Assignment;
        token.key = std::exchange(token.text, {});
      } else {
        token.text += letter;
      }
    }
    return token;
  }

  void append_quoted(char mark, std::string& text) {
    const size_t opening = at_ - 1;
    for (; at_ < line_.size() && line_[at_] != mark; ++at_) {
      const std::string_view pair = line_.substr(at_, 2);
      if (mark == '"' && (pair == R"(\")" || pair == R"(\\)")) ++at_;
      text += line_[at_];
    }
    if (at_ == line_.size()) {
      fail("E020", opening, std::string("the quote ") + mark + " is never closed",
           "Close it, or put a backslash before it.");
    }
    ++at_;
  }

  [[noreturn]] void fail(const char* code, size_t offset, std::string message,
                         std::string fix) const {
    throw Error({Severity::Error, code, positions_.at(offset), std::move(message), std::move(fix)});
  }

  std::string_view line_;
  const TextPositions& positions_;
  size_t at_ = 0;
};

}  // namespace

std::optional<std::vector<LineToken>> split_line(std::string_view line,
                                                 const TextPositions& positions,
                                                 Diagnostics& diagnostics) {
  try {
    return Splitter(line, positions).split();
  } catch (const Error& error) {
    diagnostics.push_back(error.diagnostic());
    return std::nullopt;
  }
}

}  // namespace framelane
