#include "modules/document/pdf/operations.h"

#include <charconv>
#include <qpdf/BufferInputSource.hh>
#include <qpdf/QPDFTokenizer.hh>

namespace framelane::document {
namespace {

double parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

void add_operand(const QPDFTokenizer::Token& token, Operation& operation) {
  constexpr size_t kMostNumbers = 6;
  const std::string& value = token.getValue();
  switch (token.getType()) {
    case QPDFTokenizer::tt_integer:
    case QPDFTokenizer::tt_real:
      if (operation.numbers.size() < kMostNumbers) operation.numbers.push_back(parse_number(value));
      return;
    case QPDFTokenizer::tt_name:
      if (operation.resource.empty()) operation.resource = value;
      return;
    case QPDFTokenizer::tt_string:
      if (value.find_first_not_of(' ') != std::string::npos) operation.has_text = true;
      return;
    default:
      return;
  }
}

}  // namespace

void for_each_operation(const std::string& content,
                        const std::function<void(const Operation&)>& visit) {
  const auto input = std::make_shared<BufferInputSource>("content", content);
  QPDFTokenizer tokenizer;
  tokenizer.allowEOF();
  Operation operation;
  while (true) {
    const QPDFTokenizer::Token token = tokenizer.readToken(input, "content", true);
    if (token.getType() == QPDFTokenizer::tt_eof) return;
    if (!token.isWord()) {
      add_operand(token, operation);
      continue;
    }
    operation.name = token.getValue();
    visit(operation);
    if (operation.name == "ID") {
      char separator = 0;
      input->read(&separator, 1);
      tokenizer.expectInlineImage(input);
    }
    operation = {};
  }
}

}  // namespace framelane::document
