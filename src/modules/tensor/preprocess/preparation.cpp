#include "modules/tensor/preprocess/preparation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "framelane/registry.h"
#include "modules/tensor/stages/keys.h"

namespace framelane::tensor {
namespace {

std::shared_ptr<const ImageOperation> image_operation(const char* type, const Properties& given) {
  const ModuleSchema* schema = Registry::shared().find(type);
  if (schema == nullptr) throw FatalError("E102", "Preprocess needs the image family");
  return schema->create_operation(schema->complete(given));
}

int channels_of(const Properties& properties) { return properties.text("color") == "gray" ? 1 : 3; }

double for_channel(const Properties& properties, const char* name, int channel) {
  const std::vector<double>& values = properties.numbers(name);
  const int channels = channels_of(properties);
  if (values.size() != 1 && std::ssize(values) != channels) {
    throw Error("E502",
                fmt::format("'{}' has {} values, for {}", name, values.size(),
                            count_of(channels, "channel")),
                "Give one value for each channel, or one for all.");
  }
  return values[values.size() == 1 ? 0 : channel];
}

kernel::Normalisation normalisation_of(const Properties& properties) {
  kernel::Normalisation result{.blue_first = properties.text("color") == "bgr" ? 1 : 0};
  const double scale = properties.number("scale") *
                       (properties.has("scaleFactor") ? properties.number("scaleFactor") : 1);
  for (int c = 0; c < channels_of(properties); ++c) {
    const double stddev = for_channel(properties, "stddev", c);
    result.gain[c] = static_cast<float>(scale / stddev);
    result.bias[c] = static_cast<float>((0 - for_channel(properties, "mean", c)) / stddev);
    if (std::isfinite(result.gain[c] * 255 + result.bias[c])) continue;
    throw Error("E202",
                fmt::format("with a 'stddev' of {}, the results do not fit a float", stddev),
                "Correct 'scale', 'mean' or 'stddev'.");
  }
  return result;
}

Pass own_pass(const Properties& properties) {
  const TensorKeys keys(properties, 0, 1);
  const Extents size{1, static_cast<int>(properties.integer("height")),
                     static_cast<int>(properties.integer("width")), channels_of(properties)};
  Pass pass({.name = "input", .shape = shape_of(size, keys.layout()), .layout = keys.layout()});
  pass.recode(keys.element("dtype", ElementType::F32), keys.quantisation("q_"), keys.rounding());
  if (asks_for_tiles(properties)) pass.tile(keys.tiling(size));
  return pass;
}

/// `side` times `to` over `from`, in whole pixels.
int scaled(int side, int to, int from) {
  return std::max(1, static_cast<int>(std::lround(static_cast<double>(side) * to / from)));
}

}  // namespace

Preparation::Preparation(Properties properties, std::span<const Stage> followers)
    : properties_(std::move(properties)),
      route_(finish_route({own_pass(properties_)}, followers)),
      normalisation_(normalisation_of(properties_)) {
  for_channel(properties_, "fill", 0);
}

void Preparation::reconfigure(const Properties& properties) {
  normalisation_ = normalisation_of(properties);
}

int Preparation::fill(int colour) const {
  return static_cast<int>(for_channel(properties_, "fill", normalisation_.colour_of(colour)));
}

Fitting Preparation::fit(const ImageFormat& picture) const {
  const Extents input = extents_of(pass().input);
  const std::string& mode = properties_.text("fit");
  Fitting fitting{.width = input.width, .height = input.height};
  if (mode != "stretch") {
    if (int64_t{picture.width} * input.height >= int64_t{picture.height} * input.width) {
      fitting.height = scaled(picture.height, input.width, picture.width);
    } else {
      fitting.width = scaled(picture.width, input.height, picture.height);
    }
  }
  if (mode == "letterbox") {
    fitting.left = (input.width - fitting.width) / 2;
    fitting.top = (input.height - fitting.height) / 2;
  }

  const Extents sent = extents_of(pass().output);
  fitting.letterbox = std::make_shared<Letterbox>(
      Letterbox{.picture_width = picture.width,
                .picture_height = picture.height,
                .input_width = sent.width,
                .input_height = sent.height,
                .scale_x = static_cast<float>(fitting.width) / picture.width,
                .scale_y = static_cast<float>(fitting.height) / picture.height,
                .offset_x = static_cast<float>(fitting.left - pass().origin.x),
                .offset_y = static_cast<float>(fitting.top - pass().origin.y)});

  Properties resize;
  resize.set("width", int64_t{fitting.width});
  resize.set("height", int64_t{fitting.height});
  resize.set("interpolation", properties_.text("filter"));
  resize.set("antialias", properties_.flag("antialias"));
  resize.set("fast", true);
  fitting.resize = image_operation("Resize", resize);
  if (picture.width > 2 * fitting.width && picture.height > 2 * fitting.height) {
    resize.set("width", int64_t{2} * fitting.width);
    resize.set("height", int64_t{2} * fitting.height);
    fitting.resize_halfway = image_operation("Resize", resize);
  }
  return fitting;
}

std::shared_ptr<const ImageOperation> Preparation::converter() const {
  Properties convert;
  convert.set("accept", channels_of(properties_) == 1 ? "gray" : "rgb,bgr");
  return image_operation("Convert", convert);
}

Frame Preparation::result(const Frame& picture, Payload content, const Fitting& fitting) const {
  FrameData data{picture->info, std::move(content), picture->attachments, picture->parent};
  data.attach(route_.outputs);
  data.attach(fitting.letterbox);
  if (properties_.flag("attach_picture")) {
    data.attach({.name = std::string(kPictureAttachment), .payload = picture->payload});
  }
  return make_frame(std::move(data));
}

}  // namespace framelane::tensor
