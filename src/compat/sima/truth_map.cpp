// Prints docs/truth-map.md, from the declarations of the stages' keys and the modules' schemas.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "compat/sima/stage_kind.h"
#include "framelane/registry.h"

namespace framelane::sima {
namespace {

constexpr const char* kIntroduction = R"(# Truth map

What happens when a key of a stage is left out. `make truth-map` writes this page from the
declarations in the code, and `make test` fails if it is stale or untrue.

A value comes from the model or a neighbouring stage, else from a property or the
[manifest](manifest.md), else from the stage's JSON. `framelane plan` shows each value's source.

| Class | Left out | A bad value in a stage's JSON |
|---|---|---|
| required | Error E205 | Error E201, E202 or E203 |
| defaultable | The default | Warning W586, then as if left out |
| derived | Worked out; error E205 if nothing gives it | The same |
| runtime | The default. It can change between frames, by BoxDecode's name for it | The same |
| debug | No effect, whatever it holds | No effect |

A bad value of a property is always an error, as is one in the JSON under `--strict`. A list has a
value for each tensor, or one for all. `[*]` stands for each item of an array. In a config with no
`*_channels` key, `*_depth` means the channels.
)";

std::string in_backticks(const std::vector<std::string>& names) {
  return names.empty() ? "" : fmt::format("`{}`", fmt::join(names, "`, `"));
}

std::string values_of(const PropertySpec& spec, bool is_list) {
  std::string text = spec.choices.empty() ? std::string(to_string(spec.type))
                                          : fmt::to_string(fmt::join(spec.choices, ", "));
  if (spec.min && spec.max) text += fmt::format(" {} to {}", *spec.min, *spec.max);
  return is_list ? "list of " + text : text;
}

void print_row(const std::vector<std::string>& names, const PropertySpec& spec,
               const std::string& values) {
  const std::string default_value = to_string(spec.default_value);
  std::string help;
  for (const char letter : spec.help) help += letter == '|' ? "\\|" : std::string(1, letter);
  fmt::print("| {} | {} | {} | {} | {} |\n", in_backticks(names), to_string(spec.key_class), values,
             default_value.empty() ? "" : in_backticks({default_value}), help);
}

void print_head(const char* first_column) {
  fmt::print("\n| {} | Class | Values | Default | Meaning |\n|---|---|---|---|---|\n",
             first_column);
}

void print_stage(const StageKind& kind) {
  fmt::print("\n### {}\n\nRead by {}. Keys are sought in {}, then at the root.\n", kind.name,
             in_backticks(kind.elements), in_backticks(kind.sections));
  print_head("Key, then its aliases");
  std::vector<std::string> ignored;
  for (const Key& key : kind.keys) {
    if (key.is_ignored()) {
      ignored.push_back(key.name());
      continue;
    }
    std::vector<std::string> names{key.name()};
    names.insert(names.end(), key.aliases.begin(), key.aliases.end());
    print_row(names, key.spec, values_of(key.spec, key.is_list));
  }
  fmt::print("\nDebug keys: {}.\n", in_backticks(ignored));
}

void print_module(const char* name) {
  const ModuleSchema* schema = Registry::shared().find(name);
  if (schema == nullptr) throw Error("E100", fmt::format("there is no module type {}", name));
  fmt::print("\n### {}\n", name);
  print_head("Property");
  for (const PropertySpec& spec : schema->properties) {
    print_row({spec.name}, spec, values_of(spec, false));
  }
}

void print_map() {
  fmt::print("{}\n## SiMa stage configs\n", kIntroduction);
  for (const StageKind& kind : stage_kinds()) print_stage(kind);
  fmt::print("\n## Native stages\n");
  for (const char* name : {"Preprocess", "Quantize", "Dequantize", "Tessellate", "Detessellate",
                           "Slice", "Infer", "BoxDecode", "SimaBuffer"}) {
    print_module(name);
  }
}

}  // namespace
}  // namespace framelane::sima

int main() {
  try {
    framelane::sima::print_map();
    return 0;
  } catch (const framelane::Error& error) {
    fmt::print(stderr, "{}\n", to_string(error.diagnostic()));
    return 1;
  }
}
