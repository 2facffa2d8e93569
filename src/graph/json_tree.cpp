#include "graph/json_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

namespace framelane {
namespace {

using Json = nlohmann::json;
using Type = JsonNode::Type;

constexpr size_t kMaxDepth = 64;
constexpr size_t kMaxValues = 1'000'000;

/// Tells how far the parser has read, which its events do not.
struct TrackingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  size_t* consumed;

  reference operator*() const { return *at; }
  TrackingIterator& operator++() {
    ++at;
    ++*consumed;
    return *this;
  }
  bool operator==(const TrackingIterator& other) const { return at == other.at; }
};

/// The library's explanation, without its own prefix and its echo of the input.
std::string explanation(std::string_view what) {
  const size_t dash = what.find(" - ");
  what.remove_prefix(dash != std::string_view::npos ? dash + 3 : what.find("] ") + 2);
  constexpr size_t kLongest = 160;
  return std::string(what.substr(0, std::min(what.find("; last read"), kLongest)));
}

class TreeBuilder final : public Json::json_sax_t {
 public:
  TreeBuilder(std::string_view text, const TextPositions& positions, Diagnostics& diagnostics)
      : text_(text), positions_(positions), diagnostics_(diagnostics) {}

  std::optional<JsonNode> parse() {
    const TrackingIterator begin{text_.data(), &consumed_};
    const TrackingIterator end{text_.data() + text_.size(), &consumed_};
    if (!Json::sax_parse(begin, end, this)) return std::nullopt;
    return std::move(root_);
  }

  bool null() override { return scalar(Type::Null, {}); }
  bool boolean(bool value) override { return scalar(Type::Bool, value); }
  bool number_integer(int64_t value) override { return scalar(Type::Number, value); }
  bool number_unsigned(uint64_t value) override {
    return std::in_range<int64_t>(value) ? scalar(Type::Number, static_cast<int64_t>(value))
                                         : scalar(Type::Number, static_cast<double>(value));
  }
  bool number_float(double value, const std::string& /*text*/) override {
    return scalar(Type::Number, value);
  }
  bool string(std::string& value) override { return scalar(Type::String, std::move(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(Type::Object); }
  bool end_object() override { return close(); }
  bool start_array(size_t /*size*/) override { return open(Type::Array); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    key_ = std::move(name);
    key_offset_ = take_token();
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string why = explanation(error.what());
    const bool escape = why.find("backslash") != std::string::npos;
    return fail("E012", position > 0 ? position - 1 : 0, "invalid JSON: " + why,
                escape ? "Write a backslash twice, or use / in paths."
                       : "Look just before this place for a missing comma, quote or bracket.");
  }

 private:
  struct Container {
    JsonNode node;
    std::map<std::string, size_t> key_offsets;
  };

  /// Where the token that the parser has just read begins.
  size_t take_token() {
    return text_.find_first_not_of(" \t\r\n,:", std::exchange(token_end_, consumed_));
  }

  JsonNode start_node(Type type) {
    JsonNode node{.type = type, .offset = take_token()};
    if (!open_.empty() && open_.back().node.type == Type::Object) {
      node.key = std::move(key_);
      node.offset = key_offset_;
    }
    return node;
  }

  bool scalar(Type type, Value value) {
    JsonNode node = start_node(type);
    node.scalar = std::move(value);
    return add(std::move(node));
  }

  bool open(Type type) {
    JsonNode node = start_node(type);
    if (open_.size() == kMaxDepth) {
      return fail("E011", node.offset,
                  fmt::format("the JSON is nested deeper than the limit of {}", kMaxDepth),
                  "Remove the extra levels; a pipeline needs five.");
    }
    open_.push_back({std::move(node), {}});
    return true;
  }

  bool close() {
    take_token();
    JsonNode node = std::move(open_.back().node);
    open_.pop_back();
    return add(std::move(node));
  }

  bool add(JsonNode node) {
    if (++values_ > kMaxValues) {
      return fail("E011", node.offset,
                  fmt::format("the JSON has more values than the limit of {}", kMaxValues),
                  "Check that this is a pipeline and not one of its inputs.");
    }
    if (open_.empty()) {
      root_ = std::move(node);
    } else if (!reports_repeat(node)) {
      open_.back().node.children.push_back(std::move(node));
    }
    return true;
  }

  bool reports_repeat(const JsonNode& node) {
    Container& parent = open_.back();
    if (parent.node.type != Type::Object || node.key.starts_with('#')) return false;
    const auto [first, is_new] = parent.key_offsets.emplace(node.key, node.offset);
    if (is_new) return false;
    fail("E013", node.offset,
         fmt::format("the key {} is repeated; it first appears on line {}", quote(node.key),
                     positions_.at(first->second).line),
         "Remove or rename one of them.");
    return true;
  }

  bool fail(const char* code, size_t offset, std::string message, std::string fix) {
    diagnostics_.push_back(
        {Severity::Error, code, positions_.at(offset), std::move(message), std::move(fix)});
    return false;
  }

  std::string_view text_;
  const TextPositions& positions_;
  Diagnostics& diagnostics_;
  size_t consumed_ = 0;
  size_t token_end_ = 0;
  size_t values_ = 0;
  std::string key_;
  size_t key_offset_ = 0;
  std::vector<Container> open_;
  JsonNode root_;
};

}  // namespace

const JsonNode* JsonNode::find(std::string_view name) const {
  const auto member = std::ranges::find(children, name, &JsonNode::key);
  return member == children.end() ? nullptr : &*member;
}

std::string_view describe(Type type) {
  constexpr std::string_view kNames[] = {"null",     "a boolean", "a number",
                                         "a string", "an array",  "an object"};
  return kNames[static_cast<size_t>(type)];
}

std::optional<JsonNode> parse_json_tree(std::string_view text, const TextPositions& positions,
                                        Diagnostics& diagnostics) {
  return TreeBuilder(text, positions, diagnostics).parse();
}

}  // namespace framelane
