#include "fuse/random_chain.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "framelane/graph.h"

namespace framelane::testing {
namespace {

constexpr int kMostOperations = 5;
constexpr int kMostPixels = 60'000;

// Gains. A resampling filter's is that of both axes, where the picture's edge cuts its window.
constexpr double kCubicGain = 1.7;
constexpr double kLanczosGain = 2.5;
constexpr double kYuvToRgbGain = 3.31;  // Blue, from BT.2020 in limited range.
constexpr double kYuvToYuvGain = 1.55;
constexpr double kYuvToGrayGain = 1.17;
constexpr double kCbToBlueGain = 1.772;
/// At the edge of the gamut, where a dark channel is the difference of two bright ones.
constexpr double kToneMapGain = 500;
constexpr double kToneMapError = 0.5;

/// Half a level of the format, and a little for inexact arithmetic, in 8-bit levels.
double rounding(PixelFormat format) { return 0.6 * 255 / ((1 << info(format).bits) - 1) + 0.01; }

/// Writes operations, and keeps the bound on their error.
class ChainWriter {
 public:
  ChainWriter(Random& random, PixelFormat pixels, bool is_hdr)
      : random_(random), pixels_(pixels), is_hdr_(is_hdr) {}

  const std::string& line() const { return line_; }
  double tolerance() const { return 2 * std::max(color_error_, alpha_error_); }

  void add_operation() {
    using Write = void (ChainWriter::*)();
    constexpr Write kOperations[] = {
        &ChainWriter::resize, &ChainWriter::resize, &ChainWriter::resize, &ChainWriter::crop,
        &ChainWriter::flip,   &ChainWriter::rotate, &ChainWriter::affine, &ChainWriter::blur,
        &ChainWriter::blur,   &ChainWriter::adjust, &ChainWriter::adjust, &ChainWriter::convert,
        &ChainWriter::convert};
    if (!line_.empty()) line_ += " ! ";
    if (!Registry::shared().find("Resize")->pins.inputs[0].formats.contains(pixels_) ||
        (is_hdr_ && one_in(2))) {
      return convert();
    }
    (this->*kOperations[number(0, std::ssize(kOperations) - 1)])();
  }

 private:
  int number(int low, int high) { return between(random_, low, high); }
  bool one_in(int count) { return number(1, count) == 1; }
  bool has_alpha() const { return info(pixels_).has_alpha(); }

  template <class T>
  T any_of(std::initializer_list<T> choices) {
    return choices.begin()[number(0, std::ssize(choices) - 1)];
  }

  template <class T>
  T set(std::string_view property, T value) {
    line_ += fmt::format(" {}={}", property, value);
    return value;
  }

  /// A see-through one on a format without alpha would have the planner insert a conversion, which
  /// the bound does not count.
  void set_background() {
    set("background", has_alpha() ? any_of({"black", "200,30,90", "10,250,120,77", "transparent"})
                                  : any_of({"black", "white", "200,30,90"}));
  }

  /// Rounding alpha moves premultiplied colour too.
  void round() {
    color_error_ += rounding(pixels_) * (has_alpha() ? 2 : 1);
    alpha_error_ = has_alpha() ? alpha_error_ + rounding(pixels_) : 0;
  }

  /// A filter that overshoots clamps colour to alpha, which passes alpha's error on.
  void filter(double gain) {
    color_error_ = gain * (color_error_ + (gain > 1 ? alpha_error_ : 0));
    alpha_error_ *= gain;
    round();
  }

  void resize() {
    line_ += "Resize";
    const int sides = number(0, 4);
    if (sides != 0) set("width", one_in(4) ? number(250, 300) : number(1, 70));
    if (sides != 1) set("height", number(1, 80));
    set("mode", any_of({"stretch", "fit", "fill", "letterbox"}));
    set("antialias", !one_in(3));
    set_background();
    const std::string_view name =
        set("interpolation", any_of({"nearest", "linear", "cubic", "area", "lanczos"}));
    if (name == "nearest") return;
    filter(name == "cubic" ? kCubicGain : name == "lanczos" ? kLanczosGain : 1);
  }

  void crop() {
    line_ += "Crop";
    set("x", number(-2, 5));
    set("y", number(-2, 5));
    if (one_in(2)) set("width", number(3, 270));
    if (one_in(2)) set("height", number(3, 70));
  }

  void flip() {
    line_ += "Flip";
    set("direction", any_of({"horizontal", "vertical", "both"}));
  }

  void rotate() {
    line_ += "Rotate";
    set("angle", one_in(2) ? 90 * number(1, 3) : number(-1800, 1800) / 10.0);
    set("expand", !one_in(3));
    warp();
  }

  void affine() {
    line_ += "Affine";
    set("angle", number(-400, 400) / 10.0);
    set("scale", number(5, 20) / 10.0);
    set("translate_x", number(-30, 30) / 8.0);
    if (one_in(2)) set("width", number(1, 140));
    if (one_in(2)) set("height", number(1, 70));
    warp();
  }

  void warp() {
    set_background();
    if (set<std::string_view>("interpolation", one_in(3) ? "nearest" : "linear") == "linear") {
      filter(1);
    }
  }

  void blur() {
    line_ += "Blur";
    const int radius = one_in(4) ? number(kMaxStencilRadius + 1, 18) : number(1, kMaxStencilRadius);
    set("size", 2 * radius + 1);
    if (one_in(2)) set("sigma", number(4, 40) / 10.0);
    filter(1);
    if (radius > kMaxStencilRadius) filter(1);
  }

  void adjust() {
    line_ += "Adjust";
    const double contrast = set("contrast", number(5, 16) / 10.0);
    set("brightness", number(-60, 60));
    const double saturation = one_in(2) ? set("saturation", number(0, 15) / 10.0) : 1;
    const double hue = one_in(3) ? set("hue", number(-180, 180)) * std::numbers::pi / 180 : 0;
    const double along = saturation * std::cos(hue);
    const double across = std::abs(saturation * std::sin(hue));
    double gain = contrast;
    if (info(pixels_).model == ColorModel::Yuv) gain *= std::max(1.0, std::abs(along) + across);
    if (info(pixels_).model == ColorModel::Rgb) {
      gain *= std::abs(along) + std::abs(1 - along) + kCbToBlueGain * across;
    }
    // It works on straight colour: alpha is divided out before and multiplied in after.
    color_error_ = gain * (color_error_ + alpha_error_) + alpha_error_ + rounding(pixels_);
  }

  void convert() {
    line_ += "Convert";
    const ColorModel from = info(pixels_).model;
    if (from == ColorModel::Bayer) round();  // Demosaicing.
    const auto formats = all_pixel_formats().values();
    pixels_ = formats[number(0, std::ssize(formats) - 1)];
    set("format", to_string(pixels_));
    set_background();
    const ColorModel to = info(pixels_).model;
    if (to == ColorModel::Yuv && one_in(2)) set("matrix", any_of({"bt601", "bt709", "bt2020"}));
    if (to == ColorModel::Yuv && one_in(2)) set("range", any_of({"full", "limited"}));
    if (is_hdr_) leave_hdr();
    if (!has_alpha()) color_error_ += alpha_error_;
    if (from == ColorModel::Yuv) {
      color_error_ *= to == ColorModel::Yuv    ? kYuvToYuvGain
                      : to == ColorModel::Gray ? kYuvToGrayGain
                                               : kYuvToRgbGain;
    }
    round();
  }

  void leave_hdr() {
    const std::string_view mode = set("tone_map", any_of({"auto", "on", "off"}));
    const int bits = info(pixels_).bits;
    is_hdr_ = mode == "auto" ? bits > 8 : mode == "off" && bits == 10;
    if (!is_hdr_ && mode != "off") color_error_ = kToneMapGain * color_error_ + kToneMapError;
  }

  Random& random_;
  PixelFormat pixels_;
  bool is_hdr_;
  std::string line_;
  double color_error_ = 0;
  double alpha_error_ = 0;
};

/// In turn: wider than two tiles, tiny, taller than a tile, anything, and both wide and tall.
ImageFormat random_format(PixelFormat pixels, int turn, Random& random) {
  constexpr int kRanges[][4] = {
      {257, 330, 1, 24}, {1, 4, 1, 4}, {1, 40, 65, 200}, {1, 130, 1, 70}, {257, 290, 65, 80}};
  const auto& range = kRanges[turn % std::ssize(kRanges)];
  ImageFormat format{pixels, between(random, range[0], range[1]),
                     between(random, range[2], range[3])};
  if (info(pixels).model == ColorModel::Yuv) {
    format.matrix = static_cast<ColorMatrix>(between(random, 0, 2));
    format.range = static_cast<ColorRange>(between(random, 0, 1));
  }
  return format;
}

/// Whether the chain takes `format`, and keeps it small enough for a quick test.
bool suits(const ImageChain& chain, const ImageFormat& format) {
  try {
    return std::ranges::all_of(chain.specialise(format), [](const ImageChain::Link& link) {
      return link.output.width * link.output.height <= kMostPixels;
    });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

RandomChain random_chain(unsigned seed, int input_count) {
  Random random(seed);
  const auto formats = all_pixel_formats().values();
  const PixelFormat pixels = formats[seed % formats.size()];
  const auto transfer =
      static_cast<ColorTransfer>(info(pixels).bits > 8 ? (seed / formats.size() + seed) % 3 : 0);
  const int length = between(random, 1, kMostOperations);
  while (true) {
    ChainWriter writer(random, pixels, transfer != ColorTransfer::Sdr);
    for (int i = 0; i < length; ++i) writer.add_operation();
    if (writer.tolerance() > kLargestTolerance) continue;
    RandomChain made{.line = writer.line(), .tolerance = writer.tolerance()};
    const ImageChain chain = parse_chain(made.line);
    const int first_turn = between(random, 0, 4);
    for (int turn = 0; turn < 2 * input_count; ++turn) {
      ImageFormat format = random_format(pixels, first_turn + turn, random);
      format.transfer = transfer;
      if (suits(chain, format)) made.inputs.push_back(noise(format, random));
      if (std::ssize(made.inputs) == input_count) return made;
    }
  }
}

ImageChain parse_chain(const std::string& line, Registry& registry) {
  const Graph graph = parse_line_pipeline(line);
  if (has_errors(graph.diagnostics)) throw Error(graph.diagnostics.front());
  ImageChain chain;
  for (const GraphModule& module : graph.modules) {
    const ModuleSchema* schema = registry.find(module.type);
    if (schema == nullptr) throw Error("E100", "there is no " + module.type);
    Properties given;
    for (const GraphProperty& property : module.properties)
      given.set(property.name, property.value);
    chain.append(module.id, *schema, schema->complete(given));
  }
  return chain;
}

Payload run_on_cpu(const ImageChain& chain, Payload picture) {
  for (const ImageChain::Link& link : chain.specialise(picture.image().format)) {
    Payload result = Payload::allocate(link.output, host_pool());
    link.operation->run(picture.image(), result.image());
    picture = std::move(result);
  }
  return picture;
}

}  // namespace framelane::testing
