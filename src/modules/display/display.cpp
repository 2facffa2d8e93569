#include <fmt/core.h>

#include "core/property_specs.h"
#include "framelane/module.h"
#include "modules/display/display_step.h"
#include "modules/display/frame_view.h"
#include "modules/display/screen.h"
#include "modules/io/paths.h"

namespace framelane::display {
namespace {

constexpr double kFarthestPlace = 32767;

PropertySpec side_property(std::string name) {
  return derived_property(std::move(name), PropertyType::Int,
                          "Of the window or the offscreen image. Left out, it suits the picture.",
                          1, kLongestSide);
}

PropertySpec place_property(std::string name, std::string help) {
  return derived_property(std::move(name), PropertyType::Int, std::move(help), -kFarthestPlace,
                          kFarthestPlace);
}

std::vector<PropertySpec> properties() {
  return {
      side_property("width"),
      side_property("height"),
      place_property("x", "The window's left edge. Left out, the desktop chooses."),
      place_property("y", "The window's top edge. Left out, the desktop chooses."),
      derived_property("title", PropertyType::String, "Left out, it is the source's name."),
      flag_property("fullscreen", false, "Start on the whole screen."),
      flag_property("on_top", false, "Keep the window above the others."),
      flag_property("paused", false, "Start paused, on the first picture."),
      derived_property("hold", PropertyType::Bool,
                       "Keep the last picture up until the window is closed. Left out, only a "
                       "photo is kept."),
      {.name = "interval",
       .type = PropertyType::Float,
       .default_value = 2.0,
       .min = 0,
       .max = 86400,
       .help = "The seconds for which a picture with no time, such as a photo, is shown."},
      derived_property("sync", PropertyType::Bool,
                       "Show pictures on time and drop late ones, rather than draw all at once. "
                       "Left out, it is on in a window and off offscreen."),
      flag_property("offscreen", false, "Draw into an image, which needs no display."),
      derived_property("save", PropertyType::String,
                       "A PNG file for what is drawn: each picture if it has a placeholder such "
                       "as {index}, or else the last."),
      {.name = "screenshots",
       .default_value = std::string("."),
       .help = "The folder where the screenshot key saves."},
  };
}

void configure(const Properties& properties, Pins& /*pins*/) {
  if (!properties.has("save")) return;
  const std::string& path = properties.text("save");
  if (io::split_path(path).extension == "png") return;
  throw Error("E206", fmt::format("save is '{}'; expected a name that ends in .png", path),
              "Write, for example, save=drawn/{index:04}.png.");
}

const Registration kDisplay([](Registry& registry) {
  registry.add({
      .name = "Display",
      .category = Category::Sink,
      .help = "Shows pictures on time in a window, or draws them offscreen, with Vulkan. Frames "
              "that are on the GPU stay there.",
      .tags = {"function:display", "backend:auto", "media:image", "media:video"},
      .pins = {.inputs = {{.name = "input",
                           .kinds = {FrameKind::Image},
                           .formats = kDrawnFormats,
                           .memory = PinMemory::Any}}},
      .properties = properties(),
      .configure = configure,
      .create = [](const StepSetup& setup) { return make_stages(make_display_step(setup)); },
      .has_cuda = true,
  });
});

}  // namespace
}  // namespace framelane::display
