#include "modules/tensor/stages/evidence.h"

#include <algorithm>
#include <utility>

#include "modules/tensor/stages/keys.h"

namespace framelane::tensor {
namespace {

using Known = std::optional<double>;

template <class Axes>
constexpr std::pair<const char*, int Axes::*> kAxes[] = {{"depth", &Axes::depth},
                                                         {"height", &Axes::height},
                                                         {"width", &Axes::width},
                                                         {"channels", &Axes::channels}};

}  // namespace

Evidence::Evidence(Derivation& derivation, std::vector<TensorSpec> tensors, std::string source,
                   bool overrules)
    : derivation_(derivation),
      tensors_(std::move(tensors)),
      source_(std::move(source)),
      overrules_(overrules) {}

void Evidence::give(const std::string& name, const Value& value) {
  if (overrules_) return derivation_.infer(name, value, source_);
  derivation_.suggest(name, value, source_);
}

/// `read` gives a tensor's value, and is told the property's for it.
template <class Read>
void Evidence::give_each(const std::string& name, const Read& read) {
  const Properties& properties = derivation_.properties();
  const std::vector<double> given =
      properties.has(name) ? properties.numbers(name) : std::vector<double>{};
  bool agrees = !given.empty() && given.size() <= tensors_.size();
  std::vector<double> values;
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const Known own = given.empty() ? Known() : given[i < given.size() ? i : 0];
    values.push_back(read(tensors_[i], own));
    agrees = agrees && values.back() == own;
  }
  if (std::ranges::count(values, values.front()) == std::ssize(values)) values.resize(1);
  give(name, agrees ? given : values);
}

void Evidence::elements(const std::string& name) {
  const Properties& properties = derivation_.properties();
  const size_t given = list_size(properties, name);
  bool agrees = given > 0 && given <= tensors_.size();
  std::string names;
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const ElementType element = tensors_[i].element;
    names.append(i == 0 ? "" : ",").append(element_name(element));
    agrees = agrees && TensorKeys(properties, i, tensors_.size()).element(name, element) == element;
  }
  give(name, agrees ? std::string(properties.text(name)) : names);
}

void Evidence::extents(const std::string& prefix) {
  for (const auto& axis : kAxes<Extents>) {
    give_each(prefix + axis.first,
              [&](const TensorSpec& spec, Known) { return extents_of(spec).*axis.second; });
  }
}

void Evidence::quantisation(const std::string& prefix) {
  if (std::ranges::none_of(tensors_, [](const auto& spec) { return bool(spec.quantisation); })) {
    return;
  }
  give_each(prefix + "scale", [](const TensorSpec& spec, Known own) {
    return spec.quantisation ? spec.quantisation->scale : own.value_or(1);
  });
  give_each(prefix + "zp", [](const TensorSpec& spec, Known own) {
    return spec.quantisation ? static_cast<double>(spec.quantisation->zero_point) : own.value_or(0);
  });
}

void Evidence::tiling() {
  if (tensors_.empty() ||
      !std::ranges::all_of(tensors_, [](const auto& spec) { return bool(spec.tiling); })) {
    return;
  }
  for (const auto& axis : kAxes<Tiling>) {
    give_each(std::string("tile_") + axis.first,
              [&](const TensorSpec& spec, Known) { return *spec.tiling.*axis.second; });
  }
  give_each("byte_align", [](const TensorSpec& spec, Known own) {
    const int bytes = spec.tiling->alignment;
    return bytes == 1 ? 0 : (bytes == 16 && own == 1 ? 1 : bytes);
  });
  give("align_c16", tensors_.front().tiling->pads_channels);
  give("cblock", tensors_.front().tiling->channel_blocks);
}

void Evidence::layout(const std::string& name) {
  const auto has_other = [&](const TensorSpec& spec) { return spec.layout != tensors_[0].layout; };
  if (tensors_.empty() || tensors_[0].layout == TensorLayout::Plain) return;
  if (std::ranges::none_of(tensors_, has_other)) give(name, layout_name(tensors_[0].layout));
}

}  // namespace framelane::tensor
