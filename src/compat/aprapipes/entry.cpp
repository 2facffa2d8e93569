#include "compat/aprapipes/entry.h"

#include <fmt/core.h>

#include <utility>

#include "core/property_specs.h"
#include "framelane/image_chain.h"

namespace framelane::aprapipes {
namespace {

/// Stands for the picture while a plan is checked, when no size is known. It is small, so that
/// no enlargement takes it past the limits.
constexpr ImageFormat kTrialPicture{PixelFormat::Rgb, 16, 16};

const ModuleSchema& find_native(Registry& registry, const std::string& type) {
  if (const ModuleSchema* schema = registry.find(type)) return *schema;
  throw Error("E102", fmt::format("the module {} is not installed", type),
              "Build or install the whole of Framelane.");
}

Properties to_properties(const Values& values) {
  Properties properties;
  for (const auto& [name, value] : values) properties.set(name, value);
  return properties;
}

Properties native_properties(const ModuleSchema& native, const Entry& entry,
                             const Properties& properties, const ImageFormat& picture) {
  return native.complete(to_properties(entry.translate ? entry.translate(properties)
                                                       : entry.translate_for(properties, picture)));
}

/// Makes the native operation anew for each picture, which takes a few microseconds.
class SizedOperation final : public ImageOperation {
 public:
  using Factory = std::function<std::shared_ptr<const ImageOperation>(const ImageFormat&)>;

  explicit SizedOperation(Factory make) : make_(std::move(make)) {}

  ImageFormat output_format(const ImageFormat& input) const override {
    return make_(input)->output_format(input);
  }
  bool is_identity(const ImageFormat& input) const override {
    return make_(input)->is_identity(input);
  }
  void run(const ImageView& input, const ImageView& output) const override {
    make_(input.format)->run(input, output);
  }
  std::vector<Fragment> fragments(const FragmentSite& site) const override {
    return make_(site.input)->fragments(site);
  }

 private:
  Factory make_;
};

Pin pixel_pin(std::string name, DeviceKind device) {
  return {.name = std::move(name),
          .kinds = {FrameKind::Image},
          .memory = device == DeviceKind::Cuda ? PinMemory::CudaDevice : PinMemory::Host};
}

/// The declared pins name the memory of the entry's device. The configured ones are the native
/// module's, which follow the device that it really runs on.
ModuleSchema entry_schema(Registry& registry, const Entry& entry) {
  ModuleSchema schema{
      .name = entry.name,
      .help = entry.help,
      .tags = entry.tags,
      .pins = {{pixel_pin("input", entry.device)}, {pixel_pin("output", entry.device)}},
      .properties = entry.properties,
      .pinned = entry.device};
  schema.tags.push_back(fmt::format("backend:{}", to_string(entry.device)));
  schema.tags.emplace_back("media:image");
  schema.configure = [&registry, entry](const Properties& properties, Pins& pins) {
    const ModuleSchema& native = find_native(registry, entry.native);
    const Properties translated = native_properties(native, entry, properties, kTrialPicture);
    pins = native.pins;
    if (native.configure) native.configure(translated, pins);
    if (entry.takes) pins.inputs[0].formats = entry.takes(properties);
  };
  return schema;
}

}  // namespace

ModuleSchema operation_schema(Registry& registry, const Entry& entry, FragmentKind kind) {
  ModuleSchema schema = entry_schema(registry, entry);
  schema.fragment_kind = kind;
  schema.create_operation =
      [&registry, entry](const Properties& properties) -> std::shared_ptr<const ImageOperation> {
    const ModuleSchema& native = find_native(registry, entry.native);
    const auto make = [&native, entry, properties](const ImageFormat& picture) {
      return native.create_operation(native_properties(native, entry, properties, picture));
    };
    return entry.translate ? make(kTrialPicture) : std::make_shared<SizedOperation>(make);
  };
  return schema;
}

ModuleSchema codec_schema(Registry& registry, const Entry& entry, Role role) {
  ModuleSchema schema = entry_schema(registry, entry);
  schema.role = role;  // It `handles` nothing, so the planner never inserts it.
  Pin& encoded = role == Role::Decoder ? schema.pins.inputs[0] : schema.pins.outputs[0];
  encoded.kinds = {FrameKind::Encoded};
  encoded.memory = PinMemory::Host;

  const auto create = [&registry, entry](StepSetup setup) {
    const ModuleSchema& native = find_native(registry, entry.native);
    setup.properties = native_properties(native, entry, setup.properties, kTrialPicture);
    return setup.device != nullptr ? registry.cuda_factory(native.name)(setup)
                                   : native.create(setup);
  };
  schema.create = create;
  if (entry.device == DeviceKind::Cuda) {
    schema.has_cuda = schema.falls_back_to_cpu = true;
    registry.add_cuda(entry.name, create);
  }
  return schema;
}

std::unique_ptr<Step> make_convert_step(Registry& registry, PixelFormatSet formats) {
  const ModuleSchema& convert = find_native(registry, "Convert");
  ImageChain chain;
  chain.append(convert.name, convert,
               convert.complete(to_properties({{"accept", to_string(formats, ",")}})));
  return make_cpu_chain_step(std::move(chain));
}

CompositePart part(std::string name, std::string type, const Values& values) {
  return {std::move(name), std::move(type), to_properties(values)};
}

PropertySpec number_property(std::string name, double usual, double min, double max,
                             std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Float,
          .default_value = usual,
          .min = min,
          .max = max,
          .help = std::move(help)};
}

PropertySpec choice_property(std::string name, std::vector<std::string> choices, std::string help,
                             Value usual) {
  const bool has_default = !std::holds_alternative<std::monostate>(usual);
  return {.name = std::move(name),
          .type = PropertyType::Choice,
          .key_class = has_default ? KeyClass::Defaultable : KeyClass::Required,
          .default_value = std::move(usual),
          .choices = std::move(choices),
          .help = std::move(help)};
}

PropertySpec required(PropertySpec spec) {
  spec.key_class = KeyClass::Required;
  spec.default_value = {};
  return spec;
}

PropertySpec quality_property() { return integer_property("quality", 90, 1, 100, "Of the JPEG."); }

PropertySpec image_type_property(const std::vector<std::string>& more) {
  std::vector<std::string> names{"RGB", "BGR", "RGBA", "BGRA", "MONO", "YUV420", "YUV444", "NV12"};
  names.insert(names.end(), more.begin(), more.end());
  return choice_property("imageType", std::move(names), "The output's pixel format.");
}

}  // namespace framelane::aprapipes
