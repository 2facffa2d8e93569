#include "compat/sima/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.h"

namespace framelane::sima {
namespace {

using Type = JsonNode::Type;
using Nodes = std::vector<const JsonNode*>;

/// Beyond this many, a file is hardly a config, and more warnings would not help.
constexpr size_t kMostWarnings = 50;

/// Every path at which a key is sought, in order.
std::vector<std::string> paths_of(const Key& key, const StageKind& kind) {
  std::vector<std::string> names{key.name()};
  names.insert(names.end(), key.aliases.begin(), key.aliases.end());
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    for (const std::string& section : kind.sections) {
      paths.push_back(fmt::format("{}.{}", section, name));
    }
    paths.push_back(name);
  }
  return paths;
}

/// Older configs have no `*_channels` key, and mean the channels by `*_depth`.
void respell_depths(Properties& values) {
  const Properties written = values;
  for (const auto& [name, value] : written.values()) {
    if (!name.ends_with("_depth")) continue;
    values.set(name.substr(0, name.rfind('_')) + "_channels", value);
    values.set(name, {});
  }
}

bool names_channels(const auto& entry) { return entry.first.ends_with("_channels"); }

class Reader {
 public:
  Reader(const JsonDocument& config, const StageKind& kind, Diagnostics& warnings)
      : config_(config), kind_(kind), warnings_(warnings) {
    for (const Key& key : kind.keys) {
      for (std::string& path : paths_of(key, kind)) known_.push_back(std::move(path));
    }
    for (const JsonNode& member : config.root().children) gather(member, member.key);
  }

  Properties read() {
    Properties values;
    for (const Key& key : kind_.keys) {
      if (!key.is_ignored()) values.set(key.name(), read(key));
    }
    if (std::ranges::none_of(found_, [](const auto& entry) { return names_channels(entry); })) {
      respell_depths(values);
    }
    return values;
  }

 private:
  bool leads_to_keys(const std::string& start) const {
    return std::ranges::any_of(known_, [&](const auto& path) { return path.starts_with(start); });
  }

  void gather(const JsonNode& node, const std::string& path) {
    if (node.type == Type::Null || node.key.starts_with('#')) return;
    const bool wants_object = leads_to_keys(path + ".");
    const bool wants_array = leads_to_keys(path + "[*]");
    if (std::ranges::count(known_, path) > 0) {
      found_[path].push_back(&node);
    } else if (wants_object && node.type == Type::Object) {
      for (const JsonNode& member : node.children) gather(member, path + "." + member.key);
    } else if (wants_array && node.type == Type::Array) {
      for (const JsonNode& item : node.children) gather(item, path + "[*]");
    } else if (wants_object || wants_array) {
      warn("W586", node,
           fmt::format("{} is {}; expected {}. It is left out", quote(path), describe(node.type),
                       describe(wants_object ? Type::Object : Type::Array)),
           "docs/truth-map.md lists the keys.");
    } else if (warnings_.size() < kMostWarnings) {
      warn("W200", node, fmt::format("a {} config has no key {}", kind_.name, quote(path)),
           suggest(path, known_, "docs/truth-map.md lists the keys."));
    }
  }

  /// Unset if the file has no good value for it.
  Value read(const Key& key) {
    Value chosen;
    std::string chosen_path;
    for (const std::string& path : paths_of(key, kind_)) {
      const auto nodes = found_.find(path);
      if (nodes == found_.end()) continue;
      Value value = checked(key, path, nodes->second);
      if (std::holds_alternative<std::monostate>(value)) continue;
      if (chosen_path.empty()) {
        chosen = std::move(value);
        chosen_path = path;
      } else if (value != chosen) {
        warn("W586", *nodes->second[0],
             fmt::format("'{}' differs from '{}', which comes first. It is left out", path,
                         chosen_path),
             "Remove one of them.");
      }
    }
    return chosen;
  }

  Value checked(Key key, const std::string& path, const Nodes& nodes) {
    key.spec.name = path;
    try {
      return key.coerce(items_of(path, nodes));
    } catch (const Error& error) {
      Diagnostic problem = error.diagnostic();
      problem.location = config_.location_of(*nodes[0]);
      if (key.spec.key_class == KeyClass::Required) throw Error(std::move(problem));
      warn("W586", *nodes[0], problem.message + ". It is left out", problem.fix);
      return {};
    }
  }

  static std::vector<Value> items_of(const std::string& path, const Nodes& nodes) {
    std::vector<Value> items;
    const auto add = [&](const JsonNode& item) {
      if (item.type == Type::Null || item.type == Type::Array || item.type == Type::Object) {
        throw Error("E201", fmt::format("'{}' has {} for a value", path, describe(item.type)),
                    "Give a value, or a list of them.");
      }
      items.push_back(item.scalar);
    };
    for (const JsonNode* node : nodes) {
      if (node->type == Type::Array) {
        std::ranges::for_each(node->children, add);
      } else {
        add(*node);
      }
    }
    return items;
  }

  void warn(const char* code, const JsonNode& node, std::string message, std::string fix) {
    if (warnings_.size() >= kMostWarnings) return;
    warnings_.push_back(
        {Severity::Warning, code, config_.location_of(node), std::move(message), std::move(fix)});
  }

  const JsonDocument& config_;
  const StageKind& kind_;
  Diagnostics& warnings_;
  std::vector<std::string> known_;
  std::map<std::string, Nodes> found_;
};

}  // namespace

Properties read_config(const JsonDocument& config, const StageKind& kind, Diagnostics& warnings) {
  return Reader(config, kind, warnings).read();
}

Properties read_overrides(const Properties& properties, const StageKind& kind) {
  Properties values;
  for (const auto& [name, value] : properties.values()) {
    const Key* key = kind.key(name);
    values.set(name, key != nullptr ? key->coerce_property(value) : value);
  }
  if (std::ranges::none_of(values.values(),
                           [](const auto& entry) { return names_channels(entry); })) {
    respell_depths(values);
  }
  return values;
}

const StageKind& cvu_kind_of(const JsonDocument& config) {
  const JsonNode* params = config.root().find("simaai__params");
  const auto find = [&](const char* name) {
    const JsonNode* node = params != nullptr ? params->find(name) : nullptr;
    return node != nullptr ? node : config.root().find(name);
  };
  if (const JsonNode* name = find("graph_name"); name != nullptr && name->type == Type::String) {
    for (const Kernel kernel : {Kernel::Preproc, Kernel::QuantTess, Kernel::DetessDequant}) {
      if (lower_case(trimmed(name->text())) == stage_kind(kernel).name) return stage_kind(kernel);
    }
  }
  const auto has_any = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return find(name) != nullptr; });
  };
  if (has_any({"num_in_tensor", "slice_width", "fp16_out_en"})) {
    return stage_kind(Kernel::DetessDequant);
  }
  const bool takes_pictures =
      has_any({"output_width", "output_img_type", "input_img_type", "scaling_type", "normalize"});
  return stage_kind(takes_pictures ? Kernel::Preproc : Kernel::QuantTess);
}

}  // namespace framelane::sima
