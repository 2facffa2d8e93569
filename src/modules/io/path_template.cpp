#include "modules/io/path_template.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/number_text.h"

namespace framelane::io {
namespace {

constexpr int kMaxDigits = 64;
constexpr size_t kLongestPlaceholder = 16;

/// The width in `04`, `4` or `04d`; zero for anything else.
int parse_digits(std::string_view text) {
  if (text.ends_with('d')) text.remove_suffix(1);
  const int digits = to_non_negative<int>(text).value_or(0);
  return digits <= kMaxDigits ? digits : 0;
}

}  // namespace

PathTemplate::PathTemplate(std::string_view text) {
  while (!text.empty()) {
    const size_t close = text.substr(0, kLongestPlaceholder).find('}');
    if (text.starts_with('{') && close != std::string_view::npos) {
      if (Part part = parse_placeholder(text.substr(1, close - 1)); part.field != Field::Text) {
        parts_.push_back(std::move(part));
        text.remove_prefix(close + 1);
        continue;
      }
    }
    if (parts_.empty() || parts_.back().field != Field::Text) parts_.emplace_back();
    parts_.back().text += text.front();
    text.remove_prefix(text.starts_with("{{") || text.starts_with("}}") ? 2 : 1);
  }
}

PathTemplate::Part PathTemplate::parse_placeholder(std::string_view name) {
  if (name == "name") return {Field::Name};
  if (name == "dir") return {Field::Folder};
  if (name == "ext") return {Field::Extension};
  if (name == "index") return {Field::Index};
  constexpr std::string_view kPadded = "index:";
  const int digits = name.starts_with(kPadded) ? parse_digits(name.substr(kPadded.size())) : 0;
  return {.field = digits > 0 ? Field::Index : Field::Text, .digits = digits};
}

bool PathTemplate::has_placeholder() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return part.field != Field::Text; });
}

bool PathTemplate::has_index() const {
  return std::ranges::count(parts_, Field::Index, &Part::field) > 0;
}

std::string PathTemplate::value_of(const Part& part, const FrameInfo& frame,
                                   std::string_view extension) {
  switch (part.field) {
    case Field::Name:
      return frame.source ? frame.source->name : std::to_string(frame.index);
    case Field::Folder:
      return frame.source ? frame.source->folder : std::string();
    case Field::Extension:
      return std::string(extension);
    case Field::Index:
      return fmt::format("{:0{}}", frame.index, part.digits);
    case Field::Text:
      break;
  }
  return part.text;
}

std::string PathTemplate::expand(const FrameInfo& frame, std::string_view extension) const {
  std::string path;
  for (const Part& part : parts_) {
    std::string value = value_of(part, frame, extension);
    const bool is_leading_text = &part == parts_.data() && part.field == Field::Text;
    if (!is_leading_text && (path.empty() || path.ends_with('/'))) {
      value.erase(0, value.find_first_not_of('/'));
    }
    path += value;
  }
  return path;
}

}  // namespace framelane::io
