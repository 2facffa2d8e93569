#include "modules/vision/decode/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "core/home_folder.h"
#include "core/number_text.h"
#include "core/small_file.h"
#include "core/text.h"
#include "core/unicode.h"
#include "framelane/diagnostic.h"
#include "modules/vision/decode/kernel/cell_values.h"

namespace framelane::vision::decode {
namespace {

constexpr size_t kLargestFile = size_t{4} << 20;
constexpr size_t kMostListed = 8;

constexpr std::string_view kCoco =
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,"
    "stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,"
    "backpack,umbrella,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,"
    "baseball glove,skateboard,surfboard,tennis racket,bottle,wine glass,cup,fork,knife,spoon,bowl,"
    "banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,"
    "potted plant,bed,dining table,toilet,tv,laptop,mouse,remote,keyboard,cell phone,microwave,"
    "oven,toaster,sink,refrigerator,book,clock,vase,scissors,teddy bear,hair drier,toothbrush";

/// Takes any `\uXXXX` escapes, which are UTF-16, from the start of `text`.
std::optional<std::string> take_unicode_escapes(std::string_view& text) {
  std::string units = "\xFE\xFF";
  for (; text.starts_with("\\u") && text.size() >= 6; text.remove_prefix(6)) {
    const std::optional<int> unit = to_non_negative<int>(text.substr(2, 4), 16);
    if (!unit) break;
    units += {static_cast<char>(*unit >> 8), static_cast<char>(*unit)};
  }
  return to_utf8(units);
}

/// Takes a quoted string from the start of `text`, and unescapes quotes, backslashes and Unicode.
std::optional<std::string> take_quoted(std::string_view& text) {
  const char quote = text.front();
  text.remove_prefix(1);
  std::string content;
  for (;; text.remove_prefix(1)) {
    const std::optional<std::string> escaped = take_unicode_escapes(text);
    if (!escaped || text.empty()) return {};
    content += *escaped;
    if (text.front() == quote) break;
    const std::string_view next = text.substr(1, 1);
    if (text.front() == '\\' && (next == "\\" || next == "'" || next == "\"")) {
      text.remove_prefix(1);
    }
    content += text.front();
  }
  text.remove_prefix(1);
  std::ranges::replace(content, '\n', ' ');
  return content;
}

std::string advice_on_classes(std::string_view name, const Labels& labels, int limit) {
  const std::string nearest = nearest_name(name, labels);
  if (!nearest.empty()) return fmt::format("Did you mean '{}'?", nearest);
  if (labels.empty()) {
    return fmt::format("The model has no labels: set 'labels', or give numbers from 0 to {}.",
                       limit - 1);
  }
  if (labels.size() <= kMostListed) return fmt::format("It has: {}.", fmt::join(labels, ", "));
  return fmt::format("Give labels, or numbers from 0 to {}.", limit - 1);
}

}  // namespace

Labels coco_labels() {
  const std::vector<std::string_view> names = split_list(kCoco);
  return {names.begin(), names.end()};
}

Labels labels_in_lines(std::string_view text) {
  Labels labels;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    labels.emplace_back(trimmed(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  while (!labels.empty() && labels.back().empty()) labels.pop_back();
  return labels;
}

Labels labels_in_file(const std::string& path) {
  const auto refusal = [&](std::string_view reason) {
    return Error("E553", fmt::format("cannot read labels from '{}': {}", path, reason),
                 "Give a text file with one label a line, or 'coco'.");
  };
  const std::string bytes = read_small_file(expand_home(path), kLargestFile, refusal);
  const std::optional<std::string> text = to_utf8(bytes);
  if (!text || text->find('\0') != std::string::npos) throw refusal("it is not text");
  Labels labels = labels_in_lines(*text);
  if (labels.empty()) throw refusal("it is empty");
  if (labels.size() > kMostClasses) throw refusal(fmt::format("it has over {}", kMostClasses));
  return labels;
}

Labels labels_in_metadata(std::string_view text) {
  text = trimmed(text);
  if (!text.starts_with('{') && !text.starts_with('[')) return {};
  // JSON's keys are text, and may have been sorted as such.
  std::multimap<int, std::string> by_key;
  std::optional<int> key;
  for (size_t start = 0; (start = text.find_first_of("'\"")) != std::string_view::npos;) {
    for (const std::string_view word : split_list(text.substr(0, start), "{,:")) {
      key = to_non_negative<int>(word);
    }
    text.remove_prefix(start);
    std::optional<std::string> quoted = take_quoted(text);
    if (!quoted || by_key.size() == kMostClasses) return {};
    if (trimmed(text).starts_with(':')) {
      key = to_non_negative<int>(*quoted);
    } else {
      by_key.emplace(key.value_or(by_key.size()), *std::move(quoted));
      key.reset();
    }
  }
  Labels labels;
  for (auto& [number, label] : by_key) labels.push_back(std::move(label));
  return labels;
}

std::vector<int> classes_named(std::string_view list, const Labels& labels, int class_count) {
  const int limit = class_count > 0 ? class_count : kMostClasses;
  std::vector<int> classes;
  for (const std::string_view name : split_list(list, ",")) {
    const size_t before = classes.size();
    const std::string wanted = lower_case(name);
    for (int number = 0; number < std::ssize(labels); ++number) {
      if (lower_case(labels[number]) == wanted) classes.push_back(number);
    }
    if (classes.size() > before) continue;
    const std::optional<int> number = to_non_negative<int>(name);
    if (!number || *number >= limit) {
      throw Error("E554", fmt::format("'classes' has '{}', which is no class of the model", name),
                  advice_on_classes(name, labels, limit));
    }
    classes.push_back(*number);
  }
  return classes;
}

}  // namespace framelane::vision::decode
