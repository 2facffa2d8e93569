#include "modules/document/pdf/renderer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "modules/document/child_process.h"
#include "modules/image/codecs/bitmap.h"
#include "modules/image/codecs/policy.h"
#include "modules/io/image_header.h"

namespace framelane::document {
namespace {

constexpr std::chrono::seconds kTimeLimit{300};
/// How far poppler's rounding of a side may be from ours.
constexpr int kSlackPixels = 2;

[[noreturn]] void throw_failed(std::string_view reason, std::string_view errors) {
  std::string first_line(errors.substr(0, errors.find('\n')));
  std::ranges::replace_if(
      first_line, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  throw Error("E643",
              fmt::format("pdftoppm could not render it: {}{}{}", reason,
                          first_line.empty() ? "" : ": ", first_line),
              "Check the page in a PDF viewer, or lower pdf_dpi.");
}

std::vector<std::string> command(const std::string& path, const RenderRequest& request, int dpi) {
  const std::string page = std::to_string(request.number);
  // Poppler takes every unit for a point, whatever /UserUnit says.
  const std::string resolution =
      fmt::format("{:.6f}", dpi * kPointsPerInch / request.units_per_inch);
  std::vector<std::string> arguments{
      "pdftoppm", "-f", page, "-l", page, "-r", resolution, "-cropbox", "-hide-annotations"};
  // Its own -mono dithers.
  if (request.tones != Tones::Color) arguments.emplace_back("-gray");
  arguments.push_back(path);
  return arguments;
}

/// The PGM or PPM file, which should hold about `samples` bytes.
std::string run_pdftoppm(const std::string& path, const RenderRequest& request, int dpi,
                         size_t samples, const StepContext& context) {
  constexpr size_t kHeaderBytes = 64;
  ChildResult result =
      run_child(command(path, request, dpi),
                {samples + kHeaderBytes, kTimeLimit, [&] { return context.stop_requested(); }});
  if (result.outcome == ChildResult::Outcome::NotFound) {
    throw Error("E643", "it has to be rendered, but the program pdftoppm is not on the PATH",
                "Install poppler-utils.");
  }
  if (result.outcome == ChildResult::Outcome::Cancelled) throw RenderingStopped();
  if (result.outcome == ChildResult::Outcome::Failed) throw_failed(result.failure, result.errors);
  if (const size_t at = result.errors.find("Syntax Error");
      request.strict && at != std::string::npos) {
    throw_failed("an image is damaged", std::string_view(result.errors).substr(at));
  }
  return std::move(result.output);
}

Payload wrap_bilevel(StoredPicture picture, uint8_t* levels, StepContext& context) {
  const ImageView gray{{PixelFormat::Gray, picture.width, picture.height},
                       {Plane{levels, picture.width}}};
  picture.bits = 1;
  picture.zero_is_white = true;
  return wrap_picture(picture, codecs::threshold_to_bitmap(gray).bytes(), context);
}

}  // namespace

Payload render_page(const std::string& path, const RenderRequest& request,
                    const ReadOptions& options, StepContext& context) {
  const auto pixels = [&](double inches) {
    return static_cast<int64_t>(std::min<double>(std::ceil(inches * options.pdf_dpi), INT32_MAX));
  };
  const int64_t width = pixels(request.width_inches);
  const int64_t height = pixels(request.height_inches);
  codecs::check_pixel_limit(width, height, options.max_pixels);

  const int components = request.tones == Tones::Color ? 3 : 1;
  std::string file =
      run_pdftoppm(path, request, options.pdf_dpi,
                   (width + kSlackPixels) * (height + kSlackPixels) * components, context);
  const io::ImageHeader header = io::sniff_image(file);
  StoredPicture picture{.width = header.width, .height = header.height, .components = components};
  if (header.width == 0 || std::abs(header.width - width) > kSlackPixels ||
      std::abs(header.height - height) > kSlackPixels || file.size() < picture.sample_bytes()) {
    throw_failed(fmt::format("it gave no picture of {}x{} pixels", width, height), {});
  }
  picture.metadata.dpi_x = picture.metadata.dpi_y = options.pdf_dpi;
  const auto samples =
      std::span(reinterpret_cast<uint8_t*>(file.data()), file.size()).last(picture.sample_bytes());
  if (request.tones == Tones::Bilevel) return wrap_bilevel(picture, samples.data(), context);
  return wrap_picture(picture, samples, context);
}

}  // namespace framelane::document
