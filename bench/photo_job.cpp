#include "photo_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "landscape.h"

namespace framelane::bench {
namespace {

/// Makes a JPEG of about 700 kB, as a detailed 1080p photo is.
constexpr double kPhotoGrain = 37;

std::string load_photo(const std::string& input) {
  if (input.empty()) return encode_jpeg(paint_landscape(0, kPhotoGrain));
  return read_file(input_file(input, "photo.jpg"));
}

Picture expected_result(const std::string& photo) {
  try {
    const Picture input = decode_jpeg(photo);
    if (input.width % 2 != 0 || input.height % 2 != 0 || std::min(input.width, input.height) < 16) {
      throw std::runtime_error(fmt::format("it is {}x{}", input.width, input.height));
    }
    return decode_jpeg(encode_jpeg(halve_blur_adjust(input)));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format(
        "--input must be a JPEG whose sides are even and at least 16: {}", error.what()));
  }
}

}  // namespace

PhotoJob::PhotoJob(const std::string& input, int count) : FileJob(load_photo(input), count) {
  expect(expected_result(jpeg()));
}

std::string PhotoJob::title() const {
  return fmt::format("{} JPEGs of {}x{} ({} kB) -> half size -> blur -> adjust -> JPEG", count(),
                     expected().width * 2, expected().height * 2, jpeg().size() / 1000);
}

std::string PhotoJob::operations() const {
  return fmt::format("Resize width={} ! Blur size=5 ! Adjust contrast=1.2 brightness=9",
                     expected().width);
}

}  // namespace framelane::bench
