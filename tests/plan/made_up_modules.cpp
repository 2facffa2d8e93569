#include "plan/made_up_modules.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/text.h"

namespace framelane::testing {
namespace {

constexpr KindSet kImage{FrameKind::Image};
constexpr KindSet kEncoded{FrameKind::Encoded};
constexpr PixelFormatSet kPhotoFormats{PixelFormat::Gray, PixelFormat::Rgb, PixelFormat::Rgba};

const Pin kImageIn{.name = "input", .kinds = kImage};
const Pin kImageOut{.name = "output", .kinds = kImage};
const Pin kAnyIn{.name = "input", .kinds = kAnyKind, .memory = PinMemory::Any};
const Pin kAnyOut{.name = "output", .memory = PinMemory::Any};

Stages no_stages(const StepSetup& /*setup*/) { throw std::logic_error("planning made a step"); }

class Shrink final : public ImageOperation {
 public:
  explicit Shrink(int64_t by) : by_(static_cast<int>(std::clamp<int64_t>(by, 1, 1 << 20))) {}
  ImageFormat output_format(const ImageFormat& input) const override {
    if (input.width < by_) throw Error("E720", "too small");
    return {input.pixels, input.width / by_, input.height / by_};
  }
  void run(const ImageView& /*input*/, const ImageView& /*output*/) const override {
    throw std::logic_error("planning ran an operation");
  }
  std::vector<Fragment> fragments(const FragmentSite& /*site*/) const override { return {}; }

 private:
  int by_;
};

PropertySpec number(std::string name, int64_t value) {
  return {.name = std::move(name), .type = PropertyType::Int, .default_value = value, .min = 0};
}

PropertySpec text(std::string name, std::string value) {
  return {.name = std::move(name), .default_value = std::move(value)};
}

Pin with_memory(Pin pin, PinMemory memory) {
  pin.memory = memory;
  return pin;
}

Pin named(Pin pin, std::string name) {
  pin.name = std::move(name);
  return pin;
}

ModuleSchema on_cpu(std::string name, Pins pins) {
  return {.name = std::move(name), .pins = std::move(pins), .create = no_stages};
}

ModuleSchema on_gpu(std::string name, Pins pins) {
  return {.name = std::move(name), .pins = std::move(pins), .has_cuda = true};
}

ModuleSchema operation(std::string name, FragmentKind kind, PixelFormatSet accepted = {}) {
  return {.name = std::move(name),
          .pins = {{{.name = "input", .kinds = kImage, .formats = accepted}}, {kImageOut}},
          .properties = {number("by", 1)},
          .cost = {500, 10},
          .create_operation =
              [](const Properties& given) { return std::make_shared<Shrink>(given.integer("by")); },
          .fragment_kind = kind};
}

void add_ends(Registry& registry) {
  ModuleSchema files =
      on_cpu("Files", {{}, {{"output", kEncoded, {}, std::string(kAnyImageCodec)}}});
  files.properties = {number("count", 20), number("width", 1920), text("codec", "jpeg"),
                      number("max_pixels", 0)};
  files.configure = [](const Properties& given, Pins& pins) {
    const int64_t limit = given.integer("max_pixels");
    if (limit > 0) pins.outputs[0].codec_properties.set("max_pixels", limit);
  };
  files.probe = [](const Properties& given) {
    if (given.integer("count") == 0) throw Error("E600", "no files", "Add some.");
    const int width = static_cast<int>(std::min<int64_t>(given.integer("width"), 1 << 20));
    return Facts{.frame_count = given.integer("count"),
                 .width = width,
                 .height = width * 9 / 16,
                 .codec = given.text("codec")};
  };
  registry.add(files);
  registry.add(on_cpu("Camera", {{}, {{"output", kImage, {PixelFormat::Rgb}}}}));
  ModuleSchema scanner = on_cpu("Scanner", {{}, {{"output", kImage, {PixelFormat::Rgb}}}});
  scanner.category = Category::Source;  // So it has usePinnedMemory.
  registry.add(scanner);
  registry.add(on_cpu("Sensor", {{}, {{"output", kImage, {PixelFormat::Nv12}}}}));
  registry.add(on_cpu("Grabber", {{}, {with_memory(kImageOut, PinMemory::DmaBuf)}}));
  registry.add(on_cpu("Microphone", {{}, {{"output", {FrameKind::Audio}}}}));

  ModuleSchema save = on_cpu("Save", {{{"input", kEncoded}}, {}});
  save.properties = {text("codec", "jpeg"), number("quality", 0)};
  save.configure = [](const Properties& given, Pins& pins) {
    pins.inputs[0].codec = given.text("codec");
    const int64_t quality = given.integer("quality");
    if (quality > 0) pins.inputs[0].codec_properties.set("quality", quality);
  };
  registry.add(save);
  registry.add(on_cpu("Show", {{kImageIn}, {}}));
  registry.add(on_cpu("Screen", {{with_memory(kImageIn, PinMemory::DmaBuf)}, {}}));
  registry.add(on_cpu("Count", {{kAnyIn}, {}}));
}

void add_video(Registry& registry) {
  const Pin packets{.name = "packets", .kinds = kEncoded, .codec = std::string(kAnyVideoCodec)};
  ModuleSchema clip = on_cpu("Clip", {{}, {packets}});
  clip.properties = {text("codec", "h264"), number("every", 1)};
  clip.configure = [](const Properties& given, Pins& pins) {
    pins.outputs[0].must_decode = given.integer("every") > 1;
  };
  clip.probe = [](const Properties& given) { return Facts{.codec = given.text("codec")}; };
  registry.add(clip);

  ModuleSchema decoder = on_cpu("Unreel", {{packets}, {kImageOut}});
  decoder.role = Role::Decoder;
  decoder.handles = {"video", "h264"};
  registry.add(decoder);

  ModuleSchema encoder = on_cpu("Reel", {{kImageIn}, {{"output", kEncoded}}});
  encoder.properties = {text("format", "h264"), number("quality", 1)};
  encoder.role = Role::Encoder;
  encoder.handles = {"h264"};
  encoder.configure = [](const Properties& given, Pins& pins) {
    pins.outputs[0].codec = given.text("format");
  };
  registry.add(encoder);

  ModuleSchema film = *registry.find("Save");
  film.name = "Film";
  film.properties[0] = text("codec", "h264");
  film.pins.inputs[0].other_codecs = {"video", "hevc"};
  film.pins.inputs[0].encoder_defaults.set("quality", int64_t{7});
  registry.add(film);
}

void add_codecs(Registry& registry) {
  ModuleSchema decoder =
      on_cpu("Unpack", {{{"input", kEncoded, {}, std::string(kAnyImageCodec), PinMemory::Host}},
                        {{"output", kImage, kPhotoFormats}}});
  decoder.properties = {number("max_pixels", 1)};
  decoder.role = Role::Decoder;
  decoder.handles = {"image", "jpeg", "png"};
  decoder.cost = {3500, 110};
  decoder.has_cuda = decoder.falls_back_to_cpu = true;
  decoder.cuda_objection = [](const Properties&, const Facts& input) {
    return input.codec == "png" ? "the GPU decodes no PNG" : "";
  };
  registry.add(decoder);

  ModuleSchema encoder =
      on_cpu("Pack", {{kImageIn}, {{"output", kEncoded, {}, "", PinMemory::Host}}});
  encoder.properties = {text("format", "jpeg"), number("quality", 1)};
  encoder.role = Role::Encoder;
  encoder.handles = {"jpeg", "png", "source"};
  encoder.cost = {2500, 120};
  encoder.has_cuda = true;
  encoder.configure = [](const Properties& given, Pins& pins) {
    pins.outputs[0].codec = given.text("format");
    pins.inputs[0].formats = kPhotoFormats;
  };
  encoder.cuda_objection = [](const Properties& given, const Facts&) {
    return given.text("format") == "jpeg" ? "" : "the GPU encodes only JPEG";
  };
  registry.add(encoder);
}

void add_operations(Registry& registry) {
  registry.add(operation("Scale", FragmentKind::Gather, kPhotoFormats));
  registry.add(operation("Soften", FragmentKind::Stencil));
  registry.add(operation("Threshold", FragmentKind::Point, {PixelFormat::Gray}));
  ModuleSchema tint = operation("Tint", FragmentKind::Point);
  tint.properties[0].key_class = KeyClass::Runtime;
  registry.add(tint);
  ModuleSchema converter = operation("Recolour", FragmentKind::Point);
  converter.properties.push_back(text("accept", ""));
  converter.role = Role::Converter;
  registry.add(converter);
}

void add_transfers(Registry& registry) {
  ModuleSchema copy = on_cpu("CudaMemCopy", {{kAnyIn}, {kAnyOut}});
  copy.properties = {{.name = "kind",
                      .type = PropertyType::Choice,
                      .key_class = KeyClass::Required,
                      .choices = {"HostToDevice", "DeviceToHost"}},
                     text("attachments", ""),
                     {.name = "content", .type = PropertyType::Bool, .default_value = true}};
  copy.role = Role::Transfer;
  copy.handles = copy.properties[0].choices;
  copy.has_cuda = true;
  copy.configure = [](const Properties& given, Pins& pins) {
    if (!given.flag("content")) return;
    const bool up = given.text("kind") == "HostToDevice";
    pins.inputs[0].memory = up ? PinMemory::Host : PinMemory::CudaDevice;
    pins.outputs[0].memory = up ? PinMemory::CudaDevice : PinMemory::Host;
  };
  registry.add(copy);

  ModuleSchema unmap = on_cpu("Unmap", {{with_memory(kAnyIn, PinMemory::DmaBuf)}, {{"output"}}});
  unmap.properties = {text("kind", "")};
  unmap.role = Role::Transfer;
  unmap.handles = {"DmaBufToHost"};
  registry.add(unmap);
}

/// What the advice looks for.
void add_advised(Registry& registry) {
  const auto on_host = [&](std::string name, std::vector<std::string> tags) {
    ModuleSchema schema = operation(std::move(name), FragmentKind::Point);
    schema.tags = std::move(tags);
    schema.pinned = DeviceKind::Cpu;
    registry.add(schema);
  };
  on_host("HostTurn", {"function:turn", "backend:cpu"});
  on_host("HostWarp", {"function:turn", "function:shear", "backend:cpu"});
  ModuleSchema turn = on_gpu("GpuTurn", {{kImageIn}, {kImageOut}});
  turn.tags = {"function:turn", "backend:cuda"};
  registry.add(turn);

  ModuleSchema outlet = on_cpu("Outlet", {{kAnyIn}, {}});
  outlet.has_port = true;
  registry.add(outlet);
}

void add_others(Registry& registry) {
  registry.add(on_cpu("CpuFilter", {{kImageIn}, {kImageOut}}));
  registry.add(on_gpu("GpuFilter", {{kImageIn}, {kImageOut}}));
  registry.add(on_cpu("Valve", {{kAnyIn}, {kAnyOut}}));
  registry.add(on_cpu("Merge", {{named(kAnyIn, "left"), named(kAnyIn, "right")}, {kAnyOut}}));
  registry.add(on_cpu("Split", {{kAnyIn}, {named(kAnyOut, "even"), named(kAnyOut, "odd")}}));

  ModuleSchema find = on_gpu("Find", {{kImageIn}, {kImageOut}});
  find.pins.outputs[0].attachments = {"boxes"};
  registry.add(find);
  for (ModuleSchema reader : {on_cpu("Draw", {{kImageIn}, {}}), on_cpu("List", {{kAnyIn}, {}})}) {
    reader.pins.inputs[0].attachments = {"boxes"};
    registry.add(reader);
  }

  const auto composite = [&](const char* name, const std::vector<CompositePart>& parts) {
    registry.add({.name = name,
                  .pins = {{kImageIn}, {kImageOut}},
                  .expand = [parts](const Properties&, const Facts&) { return parts; }});
  };
  composite("Thumbnail", {{"scale", "Scale", {}}, {"soften", "Soften", {}}});
  composite("Nothing", {});
  composite("Endless", {{"again", "Endless", {}}});
}

}  // namespace

Registry& made_up_registry() {
  static Registry registry;
  if (registry.names().empty()) {
    for (const auto add : {add_ends, add_codecs, add_video, add_operations, add_transfers,
                           add_advised, add_others}) {
      add(registry);
    }
  }
  return registry;
}

Plan plan_line(std::string_view line, const PlanOptions& options) {
  return make_plan(parse_line_pipeline(line), made_up_registry(), options);
}

std::string outline(const Plan& plan) {
  std::string text;
  for (const PlanStep& one : plan.steps) {
    text += one.id + (one.device == DeviceKind::Cuda ? "* " : " ");
  }
  for (const Diagnostic& issue : plan.issues) {
    if (!plan.is_valid()) text += to_string(issue) + "\n";
  }
  return std::string(trimmed(text));
}

std::string codes(const Plan& plan) {
  std::string text;
  for (const Diagnostic& issue : plan.issues) {
    if (issue.severity != Severity::Info) text += issue.code + " ";
  }
  return std::string(trimmed(text));
}

const PlanStep& step(const Plan& plan, std::string_view id) {
  for (const PlanStep& one : plan.steps) {
    if (one.id == id) return one;
  }
  throw std::out_of_range("no step " + std::string(id) + " in " + outline(plan));
}

}  // namespace framelane::testing
