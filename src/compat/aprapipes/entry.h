// An ApraPipes name as an entry in a table: a native module, pinned to a device, with ApraPipes'
// own properties and tags. The native module's family loads only when the entry is used.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/property_specs.h"
#include "framelane/module.h"

namespace framelane::aprapipes {

/// A native module's properties. Those left out keep their defaults.
using Values = std::map<std::string, Value>;

struct Entry {
  std::string name;
  std::string help;
  DeviceKind device = DeviceKind::Cpu;
  std::vector<std::string> tags;  ///< Beside the device's `backend:` tag and `media:image`.
  std::vector<PropertySpec> properties;
  std::string native;
  /// Throws Error for properties that make no sense.
  std::function<Values(const Properties&)> translate;
  /// Instead of `translate`, for an image operation whose values depend on the picture's size.
  std::function<Values(const Properties&, const ImageFormat&)> translate_for;
  /// The pixel formats that it takes, if those are fewer than the native module's.
  std::function<PixelFormatSet(const Properties&)> takes;
};

/// For a native image operation, whose heaviest fragment is of `kind`.
ModuleSchema operation_schema(Registry& registry, const Entry& entry, FragmentKind kind);
/// For a native decoder or encoder. If the entry's device is CUDA, this also adds its CUDA factory.
ModuleSchema codec_schema(Registry& registry, const Entry& entry, Role role);
/// A step that converts pictures on the CPU to the nearest of `formats`.
std::unique_ptr<Step> make_convert_step(Registry& registry, PixelFormatSet formats);

CompositePart part(std::string name, std::string type, const Values& values = {});

PropertySpec number_property(std::string name, double usual, double min, double max,
                             std::string help);
/// With no default, it is required.
PropertySpec choice_property(std::string name, std::vector<std::string> choices, std::string help,
                             Value usual = {});
PropertySpec required(PropertySpec spec);
PropertySpec quality_property();
/// The required `imageType`: ApraPipes' names of pixel formats, which Convert understands too.
PropertySpec image_type_property(const std::vector<std::string>& more = {});

}  // namespace framelane::aprapipes
