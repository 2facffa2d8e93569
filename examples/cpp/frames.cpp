// Pushes pictures from memory through a pipeline, and pops the results.

#include <framelane/framelane.h>

#include <cstring>
#include <future>
#include <iostream>

namespace {

framelane::Frame flat_picture(int level) {
  const framelane::ImageFormat format{framelane::PixelFormat::Gray, 640, 480};
  framelane::Payload payload = framelane::Payload::allocate(format, framelane::host_pool());
  for (int y = 0; y < format.height; ++y) {
    std::memset(payload.planes[0].row(y), level, format.width);
  }
  return framelane::make_frame({.payload = std::move(payload)});
}

}  // namespace

int main() {
  // On a GPU the results would stay in its memory, and this program reads them.
  framelane::Pipeline pipeline(
      framelane::parse_line_pipeline("ExternalSourceModule id=in ! Resize width=64 ! "
                                     "Adjust brightness=9 ! ExternalSinkModule id=out"),
      {.device = framelane::DeviceChoice::Cpu});
  const auto input = pipeline.port("in");
  const auto output = pipeline.port("out");
  auto running = std::async(std::launch::async, [&] { return pipeline.run(); });

  // The ports are bounded, so one thread pushes while another pops.
  auto pushing = std::async(std::launch::async, [&] {
    for (int level = 0; level < 200; level += 50) input->push(flat_picture(level));
    input->close();
  });
  while (const framelane::Frame frame = output->pop()) {
    const framelane::ImageView image = frame->payload.image();
    std::cout << "frame " << frame->info.index << ": " << image.format.width << "x"
              << image.format.height << ", level " << int{image.planes[0].row(0)[0]} << '\n';
  }
  pushing.get();
  return running.get().succeeded() ? 0 : 2;
}
