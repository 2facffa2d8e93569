// zxing-cpp 1.4 misses some of a picture's QR codes, looks for Data Matrix and Aztec codes only at
// the centre, and reads none that are light on dark. So each code is painted over once it is read,
// and the library is asked again: about the rest, and about patches, other sizes and the negative.

#include "modules/barcode/scanner.h"

#define ZX_USE_UTF8
#include <ZXing/ReadBarcode.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "framelane/registry.h"

namespace framelane::barcode {
namespace {

using ZXing::BarcodeFormat;
using ZXing::BarcodeFormats;
#if __has_include(<ZXing/ReaderOptions.h>)
using Options = ZXing::ReaderOptions;
#else
using Options = ZXing::DecodeHints;
#endif

/// The library keeps a row's runs in 16 bits, and offsets in an int.
constexpr int kLongestSide = 65535;
constexpr int64_t kMostPixels = int64_t{1} << 29;
/// A picture with a side above this is also read at a third of its size.
constexpr int kLargeSide = 500;
/// A patch that is smaller is also read enlarged, which separates blurred modules.
constexpr int kSmallSide = 300;
/// How often one search goes on after finding only the remains of known codes.
constexpr int kMostRepeats = 16;

BarcodeFormats parse_formats(const std::string& list) {
  try {
    const BarcodeFormats formats = ZXing::BarcodeFormatsFromString(list);
    return formats.empty() ? BarcodeFormat::Any : formats;
  } catch (const std::invalid_argument&) {
    throw Error("E950",
                fmt::format("formats is '{:.80}'; expected some of {}", list,
                            ZXing::ToString(BarcodeFormats(BarcodeFormat::Any))),
                "Give a list such as QRCode,EAN-13, or leave it out.");
  }
}

/// A new picture, made by an operation of the image family.
Payload apply(const char* type, const Properties& properties, const ImageView& input) {
  const ModuleSchema* schema = Registry::shared().find(type);
  if (schema == nullptr) throw Error("E102", "reading barcodes needs the image family");
  const auto operation = schema->create_operation(schema->complete(properties));
  Payload output = Payload::allocate(operation->output_format(input.format), host_pool());
  operation->run(input, output.image());
  return output;
}

Payload gray_copy(const ImageView& picture) {
  Properties properties;
  properties.set("format", "gray");
  return apply("Convert", properties, picture);
}

/// One way of showing the picture to the library.
struct Look {
  Window window;
  double scale = 1;
  bool is_negative = false;
};

class Search {
 public:
  explicit Search(const ImageView& gray) : gray_(gray) {}

  /// `formats` are all linear, or all not.
  void read(const Look& look, BarcodeFormats formats) {
    if (formats.empty()) return;
    const bool is_linear = formats.testFlags(BarcodeFormat::LinearCodes);
    Options options;
    // Debian builds 1.4 with assertions, and one ends the process when two linear codes with the
    // same text are compared, also across sizes. It is never reached with one code at a time.
    options.setFormats(formats).setTryDownscale(false).setMaxNumberOfSymbols(
        is_linear ? 1 : kMostCodes);
    for (int repeats = 0; repeats < (is_linear ? kMostRepeats : 1) && codes.size() < kMostCodes;) {
      const Payload shown = show(look);
      const ImageView view = shown.image();
      const auto results =
          ZXing::ReadBarcodes({view.planes[0].data, view.format.width, view.format.height,
                               ZXing::ImageFormat::Lum, static_cast<int>(view.planes[0].stride)},
                              options);
      if (results.empty()) return;
      const size_t known = codes.size();
      for (const auto& result : results) {
        const auto& bytes = result.bytes();
        Code code{ZXing::ToString(result.format()),
                  result.text(),
                  {bytes.begin(), bytes.end()},
                  result.contentType() == ZXing::ContentType::Binary,
                  corners_of(result.position(), is_linear, view, look.window)};
        erase(gray_, code.corners, !look.is_negative);
        if (codes.size() < kMostCodes && !is_known(code, is_linear))
          codes.push_back(std::move(code));
      }
      if (codes.size() == known) repeats += 1;
    }
  }

  std::vector<Code> codes;

 private:
  /// Shares the picture's memory where it can.
  Payload show(const Look& look) const {
    const Window& window = look.window;
    const Plane& rows = gray_.planes[0];
    Payload shown{.format = ImageFormat{PixelFormat::Gray, window.width, window.height},
                  .planes = {{{rows.row(window.y) + window.x, rows.stride}}}};
    if (look.scale != 1) {
      Properties size;
      size.set("width", std::max<int64_t>(std::lround(window.width * look.scale), 1));
      size.set("height", std::max<int64_t>(std::lround(window.height * look.scale), 1));
      shown = apply("Resize", size, shown.image());
    }
    if (!look.is_negative) return shown;
    const ImageFormat format = shown.image().format;
    Payload negative = Payload::allocate(format, host_pool());
    for (int y = 0; y < format.height; ++y) {
      std::ranges::transform(std::span(shown.planes[0].row(y), format.width),
                             negative.planes[0].row(y),
                             [](uint8_t level) { return static_cast<uint8_t>(255 - level); });
    }
    return negative;
  }

  /// In the whole picture.
  static Corners corners_of(const ZXing::Position& position, bool is_linear, const ImageView& shown,
                            const Window& window) {
    Corners corners;
    for (size_t i = 0; i < corners.size(); ++i) {
      corners[i] = {static_cast<float>(position[i].x), static_cast<float>(position[i].y)};
    }
    // The library stops at the first lines that agree.
    if (is_linear) corners = follow_bars(shown, corners[0], corners[1]);
    for (auto& [x, y] : corners) {
      x = std::round(x * window.width / shown.format.width) + window.x;
      y = std::round(y * window.height / shown.format.height) + window.y;
    }
    return corners;
  }

  /// A scratch or a glare can part a code of bars or rows in two.
  bool is_known(const Code& code, bool is_linear) const {
    const Box box = box_around(code.corners);
    const float side = std::max(box[2] - box[0], box[3] - box[1]);
    const bool may_be_parted = is_linear || code.format == "PDF417";
    const float reach = may_be_parted ? side / 10 : -std::min(box[2] - box[0], box[3] - box[1]) / 2;
    return std::ranges::any_of(codes, [&](const Code& known) {
      const Box other = box_around(known.corners);
      return known.format == code.format && known.bytes == code.bytes &&
             other[0] <= box[2] + reach && box[0] <= other[2] + reach &&
             other[1] <= box[3] + reach && box[1] <= other[3] + reach;
    });
  }

  const ImageView gray_;
};

void read_patches(Search& search, const ImageView& gray, BarcodeFormats formats) {
  for (const int cell : {4, 10, 24, 60}) {
    for (const Window& patch : busy_patches(gray, cell)) {
      const size_t known = search.codes.size();
      for (const double scale : {1.0, 1.5}) {
        if (scale > 1 && std::max(patch.width, patch.height) > kSmallSide) continue;
        for (const bool is_negative : {false, true}) {
          if (search.codes.size() == known) search.read({patch, scale, is_negative}, formats);
        }
      }
    }
  }
}

void check_size(const ImageFormat& format) {
  if (std::max(format.width, format.height) <= kLongestSide &&
      int64_t{format.width} * format.height <= kMostPixels)
    return;
  throw Error(
      "E951",
      fmt::format("the picture is {}x{}; expected sides of at most {}, and at most {} pixels",
                  format.width, format.height, kLongestSide, kMostPixels),
      "Put Resize or Crop before QRReader.");
}

}  // namespace

void check_formats(const std::string& formats) { parse_formats(formats); }

std::vector<Code> scan(const ImageView& picture, const std::string& formats, bool thorough) {
  check_size(picture.format);
  BarcodeFormats wanted = parse_formats(formats);
  // Only strong error correction keeps the many further looks from finding codes in noise.
  const BarcodeFormats sturdy =
      wanted & (BarcodeFormat::QRCode | BarcodeFormat::DataMatrix | BarcodeFormat::Aztec);
  const Payload gray = gray_copy(picture);
  const Window whole{0, 0, picture.format.width, picture.format.height};
  Search search(gray.image());
  for (double scale = 1;; scale /= 3) {
    search.read({whole, scale}, wanted & BarcodeFormat::MatrixCodes);
    search.read({whole, scale}, wanted & BarcodeFormat::LinearCodes);
    if (thorough) search.read({whole, scale, true}, sturdy);
    if (std::max(whole.width, whole.height) * scale <= kLargeSide) break;
  }
  if (thorough && !sturdy.empty()) read_patches(search, gray.image(), sturdy);
  std::ranges::stable_sort(search.codes, {}, [](const Code& code) {
    const Box box = box_around(code.corners);
    return std::pair(box[1], box[0]);
  });
  return std::move(search.codes);
}

}  // namespace framelane::barcode
