#include "framelane/manifest.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/json_dump.h"
#include "core/value_json.h"

namespace framelane {
namespace {

using Json = nlohmann::ordered_json;

const char* dtype_of(ElementType element) {
  constexpr const char* kNames[] = {"UINT8", "INT8", "INT16", "INT32", "INT64",
                                    "FP16",  "BF16", "FP32",  "FP64"};
  return kNames[static_cast<size_t>(element)];
}

const char* layout_name(TensorLayout layout) {
  constexpr const char* kNames[] = {"plain", "channels_first", "channels_last"};
  return kNames[static_cast<size_t>(layout)];
}

Json tensors_to_json(const std::vector<TensorSpec>& tensors) {
  Json list = Json::array();
  for (const TensorSpec& tensor : tensors) {
    Json& entry = list.emplace_back();
    entry["tensor_index"] = list.size() - 1;
    entry["name"] = tensor.name;
    entry["shape"] = tensor.shape;
    entry["dtype"] = dtype_of(tensor.element);
    entry["layout"] = layout_name(tensor.layout);
    entry["offset"] = tensor.offset;
    if (tensor.quantisation) {
      entry["scale"] = tensor.quantisation->scale;
      entry["zero_point"] = tensor.quantisation->zero_point;
    }
    if (const auto& tiling = tensor.tiling) {
      Json& tile = entry["tile"];
      tile["depth"] = tiling->depth;
      tile["height"] = tiling->height;
      tile["width"] = tiling->width;
      tile["channels"] = tiling->channels;
      tile["byte_align"] = tiling->alignment;
      tile["align_c16"] = tiling->pads_channels;
      tile["cblock"] = tiling->channel_blocks;
    }
  }
  return list;
}

Json stage_to_json(const ManifestStage& stage) {
  Json values = Json::object();
  Json trace = Json::array();
  for (const ValueOrigin& origin : stage.trace) {
    values[origin.name] = value_to_json<Json>(origin.value);
    Json& entry = trace.emplace_back();
    entry["field"] = origin.name;
    entry["source_used"] = origin.source;
    if (!origin.conflict.empty()) entry["conflict"] = origin.conflict;
  }
  Json json;
  json["element_name"] = stage.element_name;
  json["logical_stage_id"] = stage.stage_id;
  json["plugin_kind"] = stage.type;
  json["inputs"] = tensors_to_json(stage.inputs);
  json["outputs"] = tensors_to_json(stage.outputs);
  json["values"] = std::move(values);
  json["resolution_trace"] = std::move(trace);
  return json;
}

const ManifestStage* find_by(const std::vector<ManifestStage>& stages, std::string_view name,
                             std::string ManifestStage::*key) {
  const auto found = std::ranges::find(stages, name, key);
  return found != stages.end() ? &*found : nullptr;
}

}  // namespace

/// The functions of the C table.
struct Manifest::Access {
  static const Manifest& self(const void* data) { return *static_cast<const Manifest*>(data); }
  static const Texts& texts_of(const void* data, const ManifestStage* stage) {
    return self(data).texts_[stage - self(data).stages_.data()];
  }
  static const ManifestStage* find(const void* data, const char* name) {
    return name != nullptr ? self(data).find(name) : nullptr;
  }

  static uint32_t version(const void* /*data*/) { return kVersion; }
  static const char* json(const void* data) { return self(data).json_.c_str(); }

  template <std::string ManifestStage::*kKey>
  static const char* stage_json(const void* data, const char* name) {
    const ManifestStage* stage =
        name != nullptr ? find_by(self(data).stages_, name, kKey) : nullptr;
    return stage != nullptr ? texts_of(data, stage).json.c_str() : nullptr;
  }

  static int tensor(const void* data, const char* name, FramelaneSide side, size_t index,
                    FramelaneTensor* result) {
    const ManifestStage* stage = find(data, name);
    if (stage == nullptr || result == nullptr) return 0;
    const std::vector<TensorSpec>& tensors =
        side == FRAMELANE_INPUTS ? stage->inputs : stage->outputs;
    if (index >= tensors.size()) return 0;
    const TensorSpec& spec = tensors[index];
    const Quantisation quantisation = spec.quantisation.value_or(Quantisation{});
    *result = {.name = spec.name.c_str(),
               .dtype = dtype_of(spec.element),
               .shape = spec.shape.data(),
               .rank = spec.shape.size(),
               .offset = spec.offset,
               .is_tiled = spec.tiling.has_value(),
               .is_quantised = spec.quantisation.has_value(),
               .scale = quantisation.scale,
               .zero_point = quantisation.zero_point};
    return 1;
  }

  static const char* value(const void* data, const char* name, const char* field) {
    const ManifestStage* stage = find(data, name);
    if (stage == nullptr || field == nullptr) return nullptr;
    const auto found = std::ranges::find(stage->trace, std::string_view(field), &ValueOrigin::name);
    if (found == stage->trace.end()) return nullptr;
    return texts_of(data, stage).values[found - stage->trace.begin()].c_str();
  }
};

Manifest::Manifest(std::vector<ManifestStage> stages)
    : stages_(std::move(stages)),
      accessor_{.abi_version = FRAMELANE_MANIFEST_ABI_VERSION,
                .data = this,
                .manifest_version = Access::version,
                .manifest_json = Access::json,
                .stage_json_by_element_name = Access::stage_json<&ManifestStage::element_name>,
                .stage_json_by_stage_id = Access::stage_json<&ManifestStage::stage_id>,
                .tensor = Access::tensor,
                .value = Access::value} {
  Json whole;
  whole["manifest_version"] = kVersion;
  Json& list = whole["stages"] = Json::array();
  for (const ManifestStage& stage : stages_) {
    list.push_back(stage_to_json(stage));
    Texts& texts = texts_.emplace_back(Texts{.json = dump_json(list.back()) + '\n'});
    for (const ValueOrigin& origin : stage.trace) texts.values.push_back(to_string(origin.value));
  }
  json_ = dump_json(whole) + '\n';
}

const ManifestStage* Manifest::find(std::string_view name) const {
  const ManifestStage* stage = find_by(stages_, name, &ManifestStage::element_name);
  return stage != nullptr ? stage : find_by(stages_, name, &ManifestStage::stage_id);
}

}  // namespace framelane
