#include "run/control_line.h"

#include "core/number_text.h"
#include "graph/line_tokens.h"
#include "graph/syntax.h"

namespace framelane::run {
namespace {

using Type = LineToken::Type;
using Words = std::span<const LineToken>;

constexpr const char* kForms =
    "Write 'set ID.PROPERTY=VALUE...', 'send ID COMMAND KEY=VALUE...' or 'stop', with or without "
    "'at FRAME' before it.";

[[noreturn]] void refuse(const std::string& expected, Words rest) {
  std::string found = "the end of the line";
  if (!rest.empty()) {
    const LineToken& word = rest.front();
    found = word.type == Type::Assignment ? quote(word.key + "=...")
            : word.type == Type::Word     ? quote(word.text)
                                          : "an unquoted '!', ';' or '@'";
  }
  throw Error("E918", "expected " + expected + ", but found " + found, kForms);
}

const std::string& take_word(Words& rest, const std::string& expected) {
  if (rest.empty() || rest.front().type != Type::Word) refuse(expected, rest);
  const std::string& word = rest.front().text;
  rest = rest.subspan(1);
  return word;
}

bool skip_word(Words& rest, std::string_view word) {
  if (rest.empty() || rest.front().type != Type::Word || rest.front().text != word) return false;
  rest = rest.subspan(1);
  return true;
}

uint64_t take_frame(Words& rest) {
  const Words before = rest;
  const std::optional<uint64_t> frame = to_number<uint64_t>(take_word(rest, "a frame's number"));
  if (!frame) refuse("a frame's number, from 0", before);
  return *frame;
}

void read_set(Words rest, ControlLine& line) {
  line.verb = ControlLine::Verb::Set;
  std::string& id = line.module_id;
  do {
    const Endpoint name = rest.empty() ? Endpoint{} : parse_endpoint(rest.front().key);
    if (name.id.empty() || name.pin.empty()) refuse("ID.PROPERTY=VALUE", rest);
    if (!id.empty() && name.id != id) refuse("more properties of " + quote(id) + " only", rest);
    id = name.id;
    line.values.set(name.pin, rest.front().text);
    rest = rest.subspan(1);
  } while (!rest.empty());
}

void read_send(Words rest, ControlLine& line) {
  line.verb = ControlLine::Verb::Send;
  line.module_id = take_word(rest, "a module's id");
  line.command = take_word(rest, "a command");
  for (; !rest.empty(); rest = rest.subspan(1)) {
    if (rest.front().key.empty()) refuse("KEY=VALUE", rest);
    line.values.set(rest.front().key, rest.front().text);
  }
}

}  // namespace

std::optional<ControlLine> parse_control_line(std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || text[start] == '#') return std::nullopt;
  Diagnostics problems;
  const auto tokens = split_line(text, TextPositions(text, ""), problems);
  if (!tokens) throw Error(problems.at(0));
  Words rest(tokens->data(), tokens->size() - 1);

  ControlLine line;
  if (skip_word(rest, "at")) line.at_frame = take_frame(rest);
  if (skip_word(rest, "set")) {
    read_set(rest, line);
  } else if (skip_word(rest, "send")) {
    read_send(rest, line);
  } else {
    if (!skip_word(rest, "stop")) refuse("set, send or stop", rest);
    if (!rest.empty()) refuse("nothing after stop", rest);
  }
  return line;
}

}  // namespace framelane::run
