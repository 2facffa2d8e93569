#include "compat/sima/pack_sequence.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "compat/sima/pack_files.h"
#include "core/text.h"

namespace framelane::sima {
namespace {

using Type = JsonNode::Type;

constexpr const char* kSource = "decoder";
constexpr size_t kMostStages = 64;

class SequenceReader {
 public:
  explicit SequenceReader(const JsonDocument& document) : document_(document) {}

  std::vector<PackStage> read() {
    const JsonNode& pipeline = first_item(member(document_.root(), "pipelines", Type::Array));
    const JsonNode& sequence = member(pipeline, "sequence", Type::Array);
    first_item(sequence);
    if (sequence.children.size() > kMostStages) {
      refuse(sequence, fmt::format("there are more than the limit of {} stages", kMostStages),
             Refusal::SizeLimit);
    }
    std::multimap<int64_t, const JsonNode*> in_order;
    for (const JsonNode& entry : sequence.children) {
      const JsonNode* id = entry.find("sequence_id");
      const auto* number = id != nullptr ? std::get_if<int64_t>(&id->scalar) : nullptr;
      if (id != nullptr && number == nullptr) refuse(*id, "'sequence_id' is no whole number");
      const int64_t after_the_rest = in_order.empty() ? 0 : in_order.rbegin()->first;
      in_order.emplace(number != nullptr ? *number : after_the_rest, &entry);
    }
    for (const auto& [id, entry] : in_order) add(*entry);
    return std::move(stages_);
  }

 private:
  void add(const JsonNode& entry) {
    PackStage stage{.name = text(entry, "name"), .kind = &kind_of(entry)};
    if (stage.name == kSource || has(stage.name)) {
      refuse(entry, fmt::format("the name {} is taken", quote(stage.name)));
    }
    const std::string& path = text(entry, "configPath");
    if (std::ranges::count(split_list(path, "/\\"), "..") > 0) {
      refuse(entry, fmt::format("the configPath {} has '..'", quote(path)), Refusal::PathTraversal);
    }
    stage.config_name = name_in_pack(path);
    stage.input = text(entry, "input");
    if (stage.input != kSource && !has(stage.input)) {
      refuse(entry, fmt::format("the input {} is neither '{}' nor an earlier stage",
                                quote(stage.input), kSource));
    }
    stages_.push_back(std::move(stage));
  }

  const StageKind& kind_of(const JsonNode& entry) const {
    const std::string kernel = lower_case(text(entry, "kernel"));
    if (kernel == "infer") return stage_kind(Kernel::Mla);
    const auto kind = std::ranges::find(stage_kinds(), kernel, &StageKind::name);
    if (kind != stage_kinds().end()) return *kind;
    std::vector<std::string> names;
    for (const StageKind& other : stage_kinds()) names.push_back(other.name);
    refuse(entry, fmt::format("the kernel is {}; expected one of {}", quote(kernel),
                              fmt::join(names, ", ")));
  }

  bool has(const std::string& name) const {
    return std::ranges::count(stages_, name, &PackStage::name) > 0;
  }

  const JsonNode& member(const JsonNode& object, const char* key, Type type) const {
    const JsonNode* found = object.find(key);
    if (found != nullptr && found->type == type) return *found;
    refuse(found != nullptr ? *found : object,
           fmt::format("'{}' is {}; expected {}", key,
                       found != nullptr ? describe(found->type) : "missing", describe(type)));
  }

  const std::string& text(const JsonNode& object, const char* key) const {
    const JsonNode& node = member(object, key, Type::String);
    if (node.text().empty()) refuse(node, fmt::format("'{}' is empty", key));
    return node.text();
  }

  const JsonNode& first_item(const JsonNode& array) const {
    if (array.children.empty()) refuse(array, fmt::format("'{}' is empty", array.key));
    return array.children[0];
  }

  [[noreturn]] void refuse(const JsonNode& node, const std::string& why,
                           Refusal refusal = Refusal::SchemaError) const {
    Diagnostic diagnostic =
        pack_error(refusal, why, "docs/modules/sima.md describes the sequence file.").diagnostic();
    diagnostic.location = document_.location_of(node);
    throw Error(std::move(diagnostic));
  }

  const JsonDocument& document_;
  std::vector<PackStage> stages_;
};

}  // namespace

std::vector<PackStage> read_sequence(const JsonDocument& sequence, const std::string& last) {
  const std::vector<PackStage> stages = SequenceReader(sequence).read();
  std::vector<PackStage> chain;
  std::vector<std::string> names;
  std::string wanted = last.empty() ? stages.back().name : last;
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    names.insert(names.begin(), quote(stage->name));
    if (stage->name != wanted) continue;
    chain.insert(chain.begin(), *stage);
    wanted = stage->input;
  }
  if (!chain.empty()) return chain;
  throw Error("E203",
              fmt::format("'last' is {}; expected one of {}", quote(last), fmt::join(names, ", ")),
              "Name one of the pack's stages.");
}

}  // namespace framelane::sima
