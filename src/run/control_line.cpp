// The text form of Pipeline's set, send and stop. Words are quoted as in a one-line pipeline.

#include <utility>

#include "core/number_text.h"
#include "framelane/pipeline.h"
#include "graph/line_tokens.h"
#include "graph/syntax.h"

namespace framelane {
namespace {

using Type = LineToken::Type;
using Words = std::span<const LineToken>;
using When = std::optional<uint64_t>;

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
  return std::exchange(rest, rest.subspan(1)).front().text;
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

void set(Pipeline& pipeline, Words rest, When at_frame) {
  std::string id;
  Properties changes;
  do {
    const Endpoint name = rest.empty() ? Endpoint{} : parse_endpoint(rest.front().key);
    if (name.id.empty() || name.pin.empty()) refuse("ID.PROPERTY=VALUE", rest);
    if (!id.empty() && name.id != id) refuse("more properties of " + quote(id) + " only", rest);
    id = name.id;
    changes.set(name.pin, rest.front().text);
    rest = rest.subspan(1);
  } while (!rest.empty());
  pipeline.set(id, changes, at_frame);
}

void send(Pipeline& pipeline, Words rest, When at_frame) {
  const std::string& id = take_word(rest, "a module's id");
  Command command{take_word(rest, "a command")};
  for (; !rest.empty(); rest = rest.subspan(1)) {
    if (rest.front().key.empty()) refuse("KEY=VALUE", rest);
    command.arguments.set(rest.front().key, rest.front().text);
  }
  pipeline.send(id, std::move(command), at_frame);
}

}  // namespace

void Pipeline::control(std::string_view line) {
  const size_t start = line.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || line[start] == '#') return;
  Diagnostics problems;
  const auto tokens = split_line(line, TextPositions(line, ""), problems);
  if (!tokens) throw Error(problems.at(0));

  Words rest(tokens->data(), tokens->size() - 1);
  const When at_frame = skip_word(rest, "at") ? When(take_frame(rest)) : std::nullopt;
  if (skip_word(rest, "set")) return framelane::set(*this, rest, at_frame);
  if (skip_word(rest, "send")) return framelane::send(*this, rest, at_frame);
  if (!skip_word(rest, "stop")) refuse("set, send or stop", rest);
  if (!rest.empty()) refuse("nothing after stop", rest);
  at_frame ? stop_at(*at_frame) : stop();
}

}  // namespace framelane
