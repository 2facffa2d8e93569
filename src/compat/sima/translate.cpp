#include "compat/sima/translate.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "compat/sima/buffer_layout.h"
#include "core/text.h"
#include "modules/tensor/parts/specs.h"

namespace framelane::sima {
namespace {

using Parts = std::vector<CompositePart>;

constexpr const char* kAxes[] = {"_width", "_height", "_depth", "_channels"};

/// Copies values, where they are set, from a stage's keys to a module's properties.
class Copier {
 public:
  Copier(const StageKind& kind, const Properties& values) : kind_(kind), values_(values) {}

  /// The key's value, else its declared default.
  Value operator[](const std::string& key) const {
    const auto found = values_.values().find(key);
    return found != values_.values().end() ? found->second : kind_.key(key)->spec.default_value;
  }
  bool is_on(const std::string& key) const { return std::get<bool>((*this)[key]); }

  Copier& copy(const std::string& key, const std::string& property = {}) {
    if (!values_.has(key)) return *this;
    return set(property.empty() ? key : property, values_.values().at(key));
  }
  Copier& copy_axes(const std::string& keys, const std::string& properties) {
    for (const char* axis : kAxes) copy(keys + axis, properties + axis);
    return *this;
  }
  Copier& set(const std::string& property, Value value) {
    result_.set(property, std::move(value));
    return *this;
  }

  /// These start the next module's properties.
  Properties take() { return std::exchange(result_, {}); }
  CompositePart part(std::string name, std::string type) {
    return {std::move(name), std::move(type), take()};
  }

 private:
  const StageKind& kind_;
  const Properties& values_;
  Properties result_;
};

Value as_list(const Value& value) {
  const auto* whole = std::get_if<int64_t>(&value);
  return whole != nullptr ? std::vector{static_cast<double>(*whole)} : value;
}

void copy_coding(Copier& keys) {
  const std::string type(
      tensor::element_name(*tensor::parse_element(to_string(keys["output_dtype"]))));
  keys.set("dtype", type);
  if (type != "bf16") keys.copy("q_scale").copy("q_zp");
}

Parts preproc(Copier& keys) {
  static const std::map<std::string, std::string> filters{{"BILINEAR", "bilinear"},
                                                          {"NEAREST_NEIGHBOUR", "nearest"},
                                                          {"BICUBIC", "bicubic"},
                                                          {"INTERAREA", "area"},
                                                          {"NO_SCALING", "nearest"}};
  keys.copy("output_width", "width").copy("output_height", "height");
  keys.set("layout", "nhwc").set("fill", int64_t{0});
  keys.set("color", lower_case(to_string(keys["output_img_type"])));
  keys.set("filter", filters.at(to_string(keys["scaling_type"])));
  const bool is_centred = to_string(keys["padding_type"]) == "CENTER";
  keys.set("fit", !keys.is_on("aspect_ratio") ? "stretch" : is_centred ? "letterbox" : "top_left");
  if (keys.is_on("normalize")) {
    keys.copy("channel_mean", "mean").copy("channel_stddev", "stddev");
  } else {
    keys.set("scale", 1.0);
  }
  copy_coding(keys);
  if (keys.is_on("tessellate")) {
    keys.copy("tile_width").copy("tile_height").copy("tile_channels");
    keys.set("byte_align", keys["byte_align"]);
  }
  return {keys.part("preprocess", "Preprocess")};
}

CompositePart quantize(Copier& keys) {
  copy_coding(keys);
  return keys.part("quantize", "Quantize");
}

CompositePart tessellate_input(Copier& keys) {
  keys.copy_axes("tile", "tile").set("byte_align", keys["byte_align"]);
  return keys.part("tessellate", "Tessellate");
}

Parts mla(const StageKind& kind, const Properties& values, const Properties& buffer) {
  Copier keys(kind, values);
  Copier outputs(kind, buffer);
  const Value blocks = values.has("cblock") ? keys["cblock"] : keys["align_c16"];
  return {keys.part("dequantize", "Dequantize"), keys.copy("model").part("infer", "Infer"),
          outputs.copy_axes("input", "input").set("of_model", true).part("check", "SimaBuffer"),
          outputs.copy("data_type", "dtype")
              .copy("dq_scale", "q_scale")
              .copy("dq_zp", "q_zp")
              .part("quantize", "Quantize"),
          outputs.copy_axes("slice", "tile")
              .set("byte_align", keys["byte_align"])
              .set("align_c16", keys["align_c16"])
              .set("cblock", blocks)
              .part("tessellate", "Tessellate")};
}

CompositePart dequantize(Copier& keys, const Properties& values) {
  if (values.has("fp16_out_en")) keys.set("dtype", keys.is_on("fp16_out_en") ? "fp16" : "fp32");
  if (values.has("output_format")) {
    keys.set("layout", values.text("output_format").ends_with('C') ? "nhwc" : "nchw");
  }
  return keys.part("dequantize", "Dequantize");
}

CompositePart decode(Copier& keys, const Properties& values) {
  if (values.has("output") && values.text("output") == "tensors") return dequantize(keys, values);
  if (values.has("decode_type")) {
    const std::string family = family_of(values.text("decode_type"));
    if (!family.empty()) keys.set("family", family);
  }
  if (const size_t room = declared_bytes(values, "buffers.output.size"); room > kCountBytes) {
    const size_t boxes = (room - kCountBytes) / bytes_for_a_box(values);
    const double most = *stage_kind(Kernel::BoxDecode).key("topk")->spec.max;
    keys.set("top_k", static_cast<int64_t>(std::clamp(static_cast<double>(boxes), 1.0, most)));
  }
  keys.copy("topk", "top_k").copy("num_classes", "class_count").copy("output");
  keys.copy("detection_threshold", "threshold").copy("nms_iou_threshold", "overlap");
  keys.copy("model_width", "input_width").copy("model_height", "input_height");
  keys.copy("original_width", "picture_width").copy("original_height", "picture_height");
  return keys.copy("labels").part("decode", "BoxDecode");
}

}  // namespace

std::string family_of(const std::string& decode_type) {
  static const std::map<std::string, std::string> families{
      {"yolov5", "yolov5"}, {"yolov7", "yolov7"},          {"yolo26", "yolo26"},
      {"yolov8", "yolov8"}, {"yolov9", "yolov8"},          {"yolov10", "yolov8"},
      {"yolox", "yolox"},   {"yolov8-pose", "yolov8-pose"}};
  const auto found = families.find(decode_type);
  return found != families.end() ? found->second : "";
}

size_t bytes_for_a_box(const Properties& values) {
  constexpr size_t kBox = 24;
  constexpr size_t kPose = size_t{17} * 12;
  constexpr size_t kMask = size_t{160} * 160;
  const std::string type = values.has("decode_type") ? values.text("decode_type") : "";
  return kBox + (type.ends_with("-pose") ? kPose : 0) + (type.ends_with("-seg") ? kMask : 0);
}

size_t declared_bytes(const Properties& values, const std::string& key) {
  if (!values.has(key)) return 0;
  const std::vector<double>& sizes = values.numbers(key);
  return static_cast<size_t>(std::accumulate(sizes.begin(), sizes.end(), 0.0));
}

Properties buffer_of(const StageKind& kind, const Properties& values) {
  Copier keys(kind, values);
  if (const size_t size = declared_bytes(values, "buffers.input[*].size")) {
    keys.set("size", static_cast<int64_t>(std::min(size, tensor::kMostBytes)));
  }
  if (kind.kernel == Kernel::QuantTess) {
    for (const std::string axis : kAxes) keys.set("input" + axis, as_list(keys["input" + axis]));
    return keys.set("data_type", "fp32").set("tiled", false).take();
  }
  keys.copy_axes(kind.kernel == Kernel::Mla ? "output" : "input", "input");
  keys.copy_axes("slice", "slice").copy("byte_align").copy("align_c16").copy("cblock");
  keys.copy("data_type").copy("buffers.input[*].offset", "offset");
  const std::string coding = kind.kernel == Kernel::Mla ? "q" : "dq";
  keys.copy(coding + "_scale", "dq_scale").copy(coding + "_zp", "dq_zp");
  keys.set("tiled", kind.kernel != Kernel::SliceDequant);
  keys.set("scaled", kind.kernel != Kernel::Detessellate);
  const Properties buffer = keys.take();
  return for_each_tensor(
      buffer, values.has("num_in_tensor") ? values.integer("num_in_tensor") : tensor_count(buffer));
}

Parts translate(const StageKind& kind, const Properties& values) {
  Copier keys(kind, values);
  const auto buffer = [&] {
    return CompositePart{"buffer", "SimaBuffer", buffer_of(kind, values)};
  };
  switch (kind.kernel) {
    case Kernel::Preproc:
      return preproc(keys);
    case Kernel::QuantTess:
      return {buffer(), quantize(keys), tessellate_input(keys)};
    case Kernel::Mla:
      return mla(kind, values, buffer_of(kind, values));
    case Kernel::DetessDequant:
      return {buffer(), dequantize(keys, values)};
    case Kernel::BoxDecode:
      return {buffer(), decode(keys, values)};
    case Kernel::Detessellate:
      return {buffer(), keys.part("detessellate", "Detessellate")};
    case Kernel::Quantize:
      return {quantize(keys)};
    case Kernel::SliceDequant:
      break;
  }
  return {buffer(), keys.copy("output_channels").part("slice", "Slice"), dequantize(keys, values)};
}

}  // namespace framelane::sima
