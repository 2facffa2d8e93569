#include "framelane/derivation.h"

#include <fmt/core.h>

#include <utility>

namespace framelane {
namespace {

const Value* find_value(const Properties& properties, const std::string& name) {
  const auto found = properties.values().find(name);
  return found != properties.values().end() ? &found->second : nullptr;
}

}  // namespace

Derivation::Derivation(const ModuleSchema& schema, Properties properties, Given given)
    : schema_(schema), properties_(std::move(properties)), given_(std::move(given)) {
  for (const auto& [name, fallback] : given_.fallbacks.values()) {
    if (!given_.names.contains(name)) continue;
    if (spec_of(name).coerce(fallback) == *find_value(properties_, name)) continue;
    conflicts_[name] = fmt::format("{} from {}", to_string(fallback), given_.fallback_source);
  }
}

void Derivation::infer(const std::string& name, const Value& value, std::string source) {
  const Value inferred = spec_of(name).coerce(value);
  const Value* before = find_value(properties_, name);
  const bool was_chosen = given_.names.contains(name) || given_.fallbacks.has(name);
  if (was_chosen && before != nullptr && *before != inferred) {
    conflicts_[name] = fmt::format("{} from {}", to_string(*before), source_of(name));
    issues.push_back({.severity = Severity::Warning,
                      .code = "W207",
                      .message = fmt::format("'{}' is {} by {}, which overrules {}", name,
                                             to_string(inferred), source, conflicts_[name]),
                      .fix = fmt::format("Remove '{}', or make the two agree.", name)});
  }
  properties_.set(name, inferred);
  sources_[name] = std::move(source);
}

void Derivation::suggest(const std::string& name, const Value& value, std::string source) {
  if (!properties_.has(name)) infer(name, value, std::move(source));
}

void Derivation::require(const std::string& name) const {
  if (properties_.has(name)) return;
  const std::string& file = given_.fallback_source;
  throw Error("E205",
              fmt::format("{} needs '{}', which neither its neighbours nor {} give", schema_.name,
                          name, file.empty() ? "its properties" : file),
              fmt::format("Set '{}'. {}", name, spec_of(name).help));
}

std::vector<ValueOrigin> Derivation::origins() const {
  std::vector<ValueOrigin> origins;
  for (const PropertySpec& spec : schema_.properties) {
    const Value* value = find_value(properties_, spec.name);
    if (value == nullptr) continue;
    const auto conflict = conflicts_.find(spec.name);
    origins.push_back({spec.name, *value, source_of(spec.name),
                       conflict != conflicts_.end() ? conflict->second : ""});
  }
  return origins;
}

const PropertySpec& Derivation::spec_of(const std::string& name) const {
  const PropertySpec* spec = schema_.property(name);
  if (spec == nullptr) throw std::logic_error(schema_.name + " has no property " + name);
  return *spec;
}

std::string Derivation::source_of(const std::string& name) const {
  if (const auto found = sources_.find(name); found != sources_.end()) return found->second;
  if (given_.names.contains(name)) return "property";
  return given_.fallbacks.has(name) ? given_.fallback_source : "default";
}

}  // namespace framelane
