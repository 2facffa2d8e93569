#include "compat/sima/stage_kind.h"

#include <algorithm>
#include <utility>

#include "compat/sima/key_builders.h"

namespace framelane::sima {
namespace {

using enum KeyClass;

/// `PREFIX_width`, `_height`, `_depth` and `_channels`.
Keys extents(const std::string& prefix, bool is_list, const std::string& help,
             const std::string& other_prefix = {}) {
  Keys keys;
  for (const char* axis : {"_width", "_height", "_depth", "_channels"}) {
    Key& key = keys.emplace_back(extent(prefix + axis, Derived, help));
    key.is_list = is_list;
    if (!other_prefix.empty()) key.aliases = {other_prefix + axis};
  }
  return keys;
}

/// The scale and the zero point, with their other spellings as aliases.
Keys scales(const std::string& prefix, KeyClass key_class, const std::string& help,
            bool (*is_waived)(const Properties&) = nullptr) {
  Keys keys{also(number(prefix + "_scale", key_class, PropertyType::Float, 1e-30, 1e30, help),
                 {"q_scale", "quant_scale", "dq_scale"}),
            also(whole(prefix + "_zp", key_class, -kLargestInt, kLargestInt, help),
                 {"q_zp", "zero_point", "dq_zp"})};
  for (Key& key : keys) {
    std::erase(key.aliases, key.name());
    key.is_list = true;
    key.is_waived = is_waived;
  }
  return keys;
}

bool gives_floats(const Properties& values) {
  return values.has("output_dtype") && values.text("output_dtype") == "BFLOAT16";
}

bool has_model(const Properties& values) { return values.has("model"); }

Keys common() {
  return joined(
      {// Wiring, queues and batches are the planner's.
       ignored({"version", "node_name", "caps", "batch_size", "cpu", "next_cpu", "memory.cpu",
                "memory.next_cpu", "system.out_buf_queue", "no_of_outbuf", "input_buffers",
                "output_memory_order", "input_segment_name", "buffers.input[*].name", "ibufname"}),
       // For debugging on SiMa's hardware.
       ignored({"debug", "dump_data", "inpath", "n_request", "system.debug", "system.dump_data"})});
}

Key graph_name() {
  return choice("graph_name", Derived, {"preproc", "quanttess", "detessdequant"},
                "The kernel. From the other keys.");
}

Keys quantised_output() {
  return joined(
      {scales("q", Required, "Of the result. Not needed for BFLOAT16.", gives_floats),
       {otherwise(also(data_type("output_dtype", Defaultable,
                                 {"INT8", "INT16", "INT32", "BFLOAT16"}, "The result's type."),
                       {"out_dtype"}),
                  "INT8")}});
}

Key byte_count(std::string name) {
  return list(whole(std::move(name), Derived, 0, kLargestInt,
                    "From the tensors, which must fit in it. 0 declares nothing."));
}

Keys tensor_types(const std::string& help) {
  return {list(data_type("data_type", Derived, {"INT8", "INT16", "INT32", "BFLOAT16"}, help))};
}

Keys tensor_inputs() {
  return joined({{whole("num_in_tensor", Derived, 1, kMostTensors, "From the longest list."),
                  byte_count("buffers.input[*].size")},
                 extents("input", true, "From the stage before."),
                 tensor_types("From the stage before, else INT8.")});
}

Key byte_align(KeyClass key_class, const std::string& help = {}) {
  return whole("byte_align", key_class, 0, 4096,
               "Tiles are padded to a multiple of this; 1 means 16." + help);
}

Key align_c16(KeyClass key_class, const std::string& help = {}) {
  return flag("align_c16", key_class, "Whether channels are padded to a multiple of 16." + help);
}

Key cblock(const std::string& help = {}) {
  return flag("cblock", Derived, "Whether a tile has its channels 16 at a time." + help);
}

Keys arriving_tiles(const std::string& other_prefix = {}) {
  return joined({extents("slice", true, "A tile's size. From the stage before.", other_prefix),
                 {byte_align(Derived, " From the stage before, else 16."),
                  align_c16(Derived, " From the stage before, else true."),
                  cblock(" From the stage before, else as align_c16.")}});
}

Keys input_tiles() {
  return joined({extents("tile", false, "A tile's size. Unset, it is the whole axis."),
                 {otherwise(byte_align(Defaultable), int64_t{1})}});
}

Keys preproc() {
  return joined(
      {{graph_name(), extent("output_width", Derived, "From the model."),
        extent("output_height", Derived, "From the model."),
        otherwise(choice("output_img_type", Defaultable, {"RGB", "BGR", "GRAY"}, "The channels."),
                  "RGB"),
        otherwise(flag("aspect_ratio", Defaultable, "Whether to pad with black, or to stretch."),
                  true),
        otherwise(
            choice("padding_type", Defaultable, {"CENTER", "TOP_LEFT"}, "Where the picture lies."),
            "CENTER"),
        otherwise(
            choice("scaling_type", Defaultable,
                   {"BILINEAR", "NEAREST_NEIGHBOUR", "BICUBIC", "INTERAREA", "NO_SCALING"},
                   "The filter. With NO_SCALING, a picture of another size takes the nearest."),
            "BILINEAR"),
        otherwise(flag("normalize", Defaultable,
                       "Whether values are (pixel / 255 - mean) / stddev, or the pixels."),
                  true),
        otherwise(list(number("channel_mean", Defaultable, PropertyType::Float, -1e6, 1e6,
                              "For each channel.")),
                  std::vector{0.0}),
        otherwise(list(number("channel_stddev", Defaultable, PropertyType::Float, 1e-6, 1e6,
                              "For each channel.")),
                  std::vector{1.0}),
        otherwise(flag("tessellate", Defaultable, "Whether the result is in tiles."), true)},
       quantised_output(),
       input_tiles(),
       // Each frame says its own size and format, from which the rest follows.
       ignored({"input_width", "input_height", "input_depth", "input_channels", "input_img_type",
                "input_stride", "input_offset", "scaled_width", "scaled_height", "output_depth",
                "output_channels", "output_stride"}),
       common()});
}

Keys quanttess() {
  return joined({{graph_name(), byte_count("buffers.input[*].size")},
                 extents("input", false, "From the stage before."),
                 quantised_output(),
                 input_tiles(),
                 common()});
}

Keys mla() {
  Key path{.spec = {.name = "model_path",
                    .key_class = Required,
                    .help = "An ONNX file, or a binary with an ONNX file of the same stem beside "
                            "the config. Not needed if the property `model` names one."},
           .is_waived = has_model};
  return joined({{std::move(path), byte_count("outputs[*].size")},
                 extents("output", true, "From the model, with which it must agree."),
                 tensor_types("From the next stage, else INT8."),
                 extents("slice", true, "A tile's size. From the next stage, else the whole axis."),
                 {otherwise(byte_align(Defaultable), int64_t{1}),
                  otherwise(align_c16(Defaultable), true), cblock(" As align_c16.")},
                 scales("q", Derived, "From the next stage. A zero point is else 0."),
                 // Of the binary, which does not run.
                 ignored({"outputs[*].name", "batch_sz_model", "in_tensor_sz", "out_tensor_sz"}),
                 common()});
}

Keys detessdequant() {
  return joined(
      {{graph_name()},
       tensor_inputs(),
       arriving_tiles(),
       scales("dq", Derived, "From the stage before."),
       {otherwise(flag("fp16_out_en", Defaultable, "Whether every result is FP16, or FP32."),
                  false),
        otherwise(choice("output_format", Defaultable, {"NDHWC", "NHWC", "NCDHW", "NCHW"},
                         "The result's layout."),
                  "NDHWC"),
        byte_count("out_sz")},
       // These travel with each frame.
       ignored({"orig_img_width", "orig_img_height", "frame_width", "frame_height"}),
       common()});
}

Keys boxdecode() {
  const auto share = [](const char* name, const char* help) {
    return number(name, Runtime, PropertyType::Float, 0, 1, help);
  };
  const std::string of_dumps =
      "From each frame. A dump needs both, or its boxes are in the model's pixels.";
  return joined(
      {{choice(
            "decode_type", Derived,
            {"yolo",        "yolov5",      "yolov7",      "yolov8",      "yolov9",     "yolov10",
             "yolov8-pose", "yolo26",      "yolox",       "yolov5-seg",  "yolov7-seg", "yolov8-seg",
             "yolov9-seg",  "yolov10-seg", "yolo26-seg",  "yolo26-pose", "yolov6",     "ssd",
             "detr",        "effdet",      "rcnn-stage1", "centernet",   "superpoint"},
            "From the tensors' shapes. Those after yolox load, but cannot be decoded."),
        whole("num_classes", Derived, 1, 65536, "From the tensors' shapes."),
        share("detection_threshold", "The least score. Unset, BoxDecode's for the family."),
        share("nms_iou_threshold", "The most overlap. Unset, BoxDecode's for the family."),
        whole("topk", Runtime, 1, 10000,
              "The most boxes. Unset, as many as the output buffer holds, else BoxDecode's."),
        extent("model_width", Derived, "From the preproc stage."),
        extent("model_height", Derived, "From the preproc stage."),
        extent("original_width", Derived, of_dumps), extent("original_height", Derived, of_dumps),
        byte_count("buffers.output.size")},
       tensor_inputs(),
       arriving_tiles(),
       scales("dq", Derived, "From the stage before."),
       common()});
}

Keys detessellate() {
  return joined({tensor_inputs(),
                 arriving_tiles("output"),
                 {otherwise(whole("buffers.input[*].offset", Defaultable, 0, kLargestInt,
                                  "The bytes before the first tensor of a dump."),
                            int64_t{0}),
                  byte_count("buffers.output.size")},
                 common()});
}

Keys slicedequant() {
  const char* help = "The channels to keep: output_channels, or output_depth in older configs.";
  Key channels = list(also(extent("output_channels", Required, help), {"slice_channels"}));
  return joined({tensor_inputs(),
                 {list(also(extent("output_depth", Required, help), {"slice_depth"})), channels},
                 scales("dq", Derived, "From the stage before."),
                 common()});
}

}  // namespace

const Key* StageKind::key(std::string_view key_name) const {
  const auto found = std::ranges::find(keys, key_name, &Key::name);
  return found != keys.end() ? &*found : nullptr;
}

const std::vector<StageKind>& stage_kinds() {
  const char* params = "simaai__params";
  const char* cvu = "simaaiprocesscvu";
  static const std::vector<StageKind> kinds{
      {Kernel::Preproc, "preproc", {cvu}, {params}, preproc()},
      {Kernel::QuantTess, "quanttess", {cvu}, {params}, quanttess()},
      {Kernel::Mla, "mla", {"simaaiprocessmla"}, {params}, mla()},
      {Kernel::DetessDequant, "detessdequant", {"detessdequant", cvu}, {params}, detessdequant()},
      {Kernel::BoxDecode, "boxdecode", {"simaaiboxdecode"}, {params}, boxdecode()},
      {Kernel::Detessellate, "detessellate", {"detessellate"}, {"de_tess", params}, detessellate()},
      {Kernel::Quantize,
       "quantize",
       {"quantize"},
       {params},
       joined({quantised_output(), common()})},
      {Kernel::SliceDequant,
       "slicedequant",
       {"slicedequant"},
       {"slice_dequant", params},
       slicedequant()},
  };
  return kinds;
}

}  // namespace framelane::sima
