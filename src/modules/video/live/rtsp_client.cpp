#include <algorithm>

#include "framelane/module.h"
#include "modules/video/live/link.h"
#include "modules/video/live/network_source.h"

namespace framelane::video {
namespace {

std::vector<PropertySpec> properties() {
  std::vector<PropertySpec> all{
      {.name = "rtspURL",
       .key_class = KeyClass::Required,
       .help = "The stream's address, such as rtsp://camera:554/stream1."},
      {.name = "useTCP",
       .type = PropertyType::Bool,
       .default_value = true,
       .help = "Receives over the TCP connection. With false it receives over UDP."},
      {.name = "audio",
       .type = PropertyType::Bool,
       .default_value = true,
       .help = "Receives the sound too, for writers that keep it."}};
  std::ranges::move(credential_properties(), std::back_inserter(all));
  std::ranges::move(network_source_properties(), std::back_inserter(all));
  return all;
}

Stages create(const StepSetup& setup) {
  const Properties& given = setup.properties;
  return make_stages(make_network_source({.url = given.text("rtspURL"),
                                          .user = given.text("userName"),
                                          .password = given.text("password"),
                                          .tcp = given.flag("useTCP"),
                                          .sound = given.flag("audio")},
                                         setup));
}

const Registration kRtspClient([](Registry& registry) {
  registry.add(
      {.name = "RTSPClientSrc",
       .category = Category::Source,
       .help = "Receives a camera's or a server's RTSP stream, and reconnects when it is "
               "lost. Under overload it drops the oldest frames.",
       .tags = {"function:capture", "function:stream", "backend:cpu", "media:video",
                "media:network", "format:h264", "format:rtsp"},
       .pins = {.outputs = {{.name = "output",
                             .kinds = {FrameKind::Encoded},
                             .codec = std::string(kAnyVideoCodec),
                             .memory = PinMemory::Host}}},
       .properties = properties(),
       .configure = [](const Properties& given, Pins& /*pins*/) { rtsp_address(given, "rtspURL"); },
       .create = create});
});

}  // namespace
}  // namespace framelane::video
