#include "modules/tensor/stages/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/text.h"

namespace framelane::tensor {
namespace {

constexpr double kLargestInt = std::numeric_limits<int>::max();
constexpr const char* kRoundings[] = {"toward_zero", "nearest", "up", "down"};

PropertySpec list_key(std::string name, double least, double most, std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Numbers,
          .key_class = KeyClass::Derived,
          .min = least,
          .max = most,
          .help = std::move(help)};
}

PropertySpec flag_key(std::string name, std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Bool,
          .key_class = KeyClass::Derived,
          .help = std::move(help)};
}

bool is_on(const Properties& properties, const char* name) {
  return properties.has(name) && properties.flag(name);
}

}  // namespace

Keys operator+(Keys first, const Keys& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Keys axis_keys(const std::string& prefix, double least, const std::string& help) {
  Keys keys;
  for (const char* axis : {"depth", "height", "width", "channels"}) {
    keys.push_back(
        list_key(prefix + axis, least, kLargestInt, fmt::format(fmt::runtime(help), axis)));
  }
  return keys;
}

Keys quantisation_keys(const std::string& prefix) {
  return {list_key(prefix + "scale", 0, 1e38,
                   "For each tensor, the scale in q = round(x * scale) + zp: the reciprocal of "
                   "ONNX's."),
          list_key(prefix + "zp", -kLargestInt - 1, kLargestInt,
                   "For each tensor, the zero point. Left out, it is 0.")};
}

Keys tiling_keys() {
  return axis_keys("tile_", 1, "For each tensor, a tile's {}. Left out, it is the tensor's.") +
         Keys{list_key("byte_align", 0, 1 << 20,
                       "Zeros follow each tile up to a multiple of this many bytes. 1 means 16; "
                       "left out or 0, there are none."),
              flag_key("align_c16", "Pads the channels to a multiple of 16."),
              flag_key("cblock", "A tile has its channels 16 at a time. Needs align_c16.")};
}

PropertySpec rounding_key() {
  PropertySpec spec{
      .name = "rounding",
      .type = PropertyType::Choice,
      .default_value = "nearest",
      .choices = {std::begin(kRoundings), std::end(kRoundings)},
      .choice_aliases = {{"tonearest", "nearest"}},
      .help = "How a number becomes an integer. nearest takes a tie to the even one."};
  for (size_t mode = 0; mode < std::size(kRoundings); ++mode) {
    spec.choice_aliases.emplace(std::to_string(mode), kRoundings[mode]);
  }
  return spec;
}

PropertySpec layout_key(std::string help, std::string name) {
  return {
      .name = std::move(name),
      .type = PropertyType::Choice,
      .key_class = KeyClass::Derived,
      .choices = {"nchw", "nhwc"},
      .choice_aliases = {{"chw", "nchw"}, {"ncdhw", "nchw"}, {"hwc", "nhwc"}, {"ndhwc", "nhwc"}},
      .help = std::move(help)};
}

PropertySpec element_key(const std::vector<ElementType>& elements, std::string help) {
  PropertySpec spec{.name = "dtype",
                    .type = PropertyType::Choice,
                    .key_class = KeyClass::Derived,
                    .help = std::move(help)};
  for (const ElementType element : elements) {
    const std::string& name = spec.choices.emplace_back(element_name(element));
    const std::string long_name = is_integer(element)            ? name
                                  : element == ElementType::BF16 ? "bfloat16"
                                                                 : "float" + name.substr(2);
    if (long_name != name) spec.choice_aliases.emplace(long_name, name);
    spec.choice_aliases.emplace("evxx_" + long_name, name);
  }
  return spec;
}

void check_lists(const Keys& keys, const Properties& properties) {
  for (const PropertySpec& key : keys) {
    if (key.type != PropertyType::Numbers || !key.min || !properties.has(key.name)) continue;
    const bool is_scale = key.name.ends_with("_scale");
    for (const double number : properties.numbers(key.name)) {
      if (is_scale ? number > 0 : number == std::floor(number)) continue;
      throw Error(is_scale ? "E202" : "E201",
                  fmt::format("'{}' has {}; expected {}", key.name, number,
                              is_scale ? "numbers above 0" : "whole numbers"),
                  key.help);
    }
  }
}

size_t list_size(const Properties& properties, const std::string& name) {
  if (!properties.has(name)) return 0;
  const Value& value = properties.values().at(name);
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? split_list(*text, ", ").size() : properties.numbers(name).size();
}

bool asks_for_tiles(const Properties& properties) {
  const auto is_set = [&](const PropertySpec& key) { return properties.has(key.name); };
  return std::ranges::any_of(axis_keys("tile_", 1, ""), is_set) ||
         TensorKeys(properties, 0, 1).tiling({}) != Tiling{};
}

std::string layout_name(TensorLayout layout) {
  return layout == TensorLayout::ChannelsFirst ? "nchw" : "nhwc";
}

size_t TensorKeys::place_in(const std::string& name) const {
  const size_t size = list_size(properties_, name);
  if (size == 0 || size > count_) {
    throw Error("E502",
                fmt::format("'{}' has {} values, for {}", name, size, count_of(count_, "tensor")),
                "Give one value for each tensor, or one for all.");
  }
  return position_ < size ? position_ : 0;
}

double TensorKeys::number(const std::string& name, double fallback) const {
  return properties_.has(name) ? properties_.numbers(name)[place_in(name)] : fallback;
}

ElementType TensorKeys::element(const std::string& name, ElementType fallback) const {
  if (!properties_.has(name)) return fallback;
  const size_t place = place_in(name);
  const std::string_view given = split_list(properties_.text(name), ", ")[place];
  if (const auto element = parse_element(given)) return *element;
  throw Error("E203", fmt::format("'{}' has '{:.40}', which is no type", name, given),
              "Choose from uint8, int8, int16, int32, int64, fp16, bf16, fp32 and fp64.");
}

Extents TensorKeys::extents(const std::string& prefix, const Extents& fallback) const {
  const auto axis = [&](const char* name, int size) {
    return static_cast<int>(number(prefix + name, size));
  };
  return {axis("depth", fallback.depth), axis("height", fallback.height),
          axis("width", fallback.width), axis("channels", fallback.channels)};
}

std::optional<Quantisation> TensorKeys::quantisation(const std::string& prefix) const {
  if (!properties_.has(prefix + "scale") && !properties_.has(prefix + "zp")) return std::nullopt;
  return Quantisation{number(prefix + "scale", 1), static_cast<int64_t>(number(prefix + "zp", 0))};
}

Tiling TensorKeys::tiling(const Extents& whole) const {
  const Extents tile = extents("tile_", whole);
  const int alignment = static_cast<int>(number("byte_align", 0));
  return {.depth = tile.depth,
          .height = tile.height,
          .width = tile.width,
          .channels = tile.channels,
          .alignment = alignment == 1 ? 16 : alignment,
          .pads_channels = is_on(properties_, "align_c16"),
          .channel_blocks = is_on(properties_, "cblock")};
}

kernel::Rounding TensorKeys::rounding() const {
  const auto* found = std::ranges::find(kRoundings, properties_.text("rounding"));
  return static_cast<kernel::Rounding>(found - std::begin(kRoundings));
}

TensorLayout TensorKeys::layout(const std::string& name) const {
  if (!properties_.has(name)) return TensorLayout::Plain;
  return properties_.text(name) == "nchw" ? TensorLayout::ChannelsFirst
                                          : TensorLayout::ChannelsLast;
}

}  // namespace framelane::tensor
