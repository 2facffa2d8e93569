#include <fmt/core.h>

#include <array>

#include "framelane/document_page.h"
#include "framelane/module.h"
#include "modules/image/codecs/codec.h"
#include "modules/image/codecs/pixels.h"
#include "modules/image/codecs/policy.h"
#include "modules/image/ops/tone_map.h"

namespace framelane::codecs {
namespace {

using enum PixelFormat;

constexpr std::string_view kSourceFormat = "source";

struct Encoder {
  std::string_view codec;
  std::string_view name;
  PixelFormatSet formats;
  /// Below which a photo is unlikely to shrink. It sizes the first output buffer.
  size_t compression;
  void (*encode)(const EncodeJob&);
  bool has_one_bit = false;  ///< Whether it reads EncodeJob::bitmap.
};

constexpr auto kEncoders = std::to_array<Encoder>({
    {"jpeg", "JPEG", {Gray, Rgb}, 4, encode_jpeg},
    {"png", "PNG", kDecodedFormats, 2, encode_png, true},
    {"tiff", "TIFF", kDecodedFormats, 2, encode_tiff, true},
    {"webp", "WebP", {Rgb, Rgba}, 4, encode_webp},
    {"bmp", "BMP", {Gray, Rgb, Rgba}, 1, encode_bmp},
    {"pnm", "PNM", {Gray, Gray16, Rgb, Rgb48}, 1, encode_pnm, true},
    {"ppm", "PPM", {Rgb, Rgb48}, 1, encode_pnm},
    {"pgm", "PGM", {Gray, Gray16}, 1, encode_pnm},
    {"pbm", "PBM", {Gray}, 8, encode_pbm},
});

const Encoder* find_encoder(std::string_view codec) {
  for (const Encoder& encoder : kEncoders) {
    if (encoder.codec == codec) return &encoder;
  }
  return nullptr;
}

const Encoder& source_encoder(const FrameData& frame) {
  const auto* metadata = frame.find<ImageMetadata>();
  const Encoder* encoder = metadata != nullptr ? find_encoder(metadata->codec) : nullptr;
  if (encoder == nullptr) return *find_encoder("png");
  const bool lossy = encoder->codec == "jpeg" || encoder->codec == "webp";
  return lossy && metadata->stored_as == StoredAs::Bilevel ? *find_encoder("png") : *encoder;
}

std::optional<Bitmap> bitmap_for(const Encoder& encoder, const FrameData& frame) {
  const auto* metadata = frame.find<ImageMetadata>();
  const bool bilevel = metadata != nullptr && metadata->stored_as == StoredAs::Bilevel;
  return bilevel && encoder.has_one_bit ? exact_bitmap(frame.payload.image()) : std::nullopt;
}

bool was_lossy(const FrameData& frame) {
  const auto* metadata = frame.find<ImageMetadata>();
  const auto* page = frame.find<DocumentPage>();
  return (metadata != nullptr && metadata->codec == "jpeg") || (page != nullptr && page->lossy);
}

/// Among the encodings that a PDF file takes as they are.
const Encoder& pdf_encoder(const FrameData& frame, bool bilevel, bool may_be_lossy) {
  static constexpr Encoder kOpaquePng{"png", "PNG", {Gray, Gray16, Rgb, Rgb48}, 2, encode_png};
  if (bilevel) return *find_encoder("tiff");
  return may_be_lossy && was_lossy(frame) ? *find_encoder("jpeg") : kOpaquePng;
}

/// The planner converts for a fixed codec, but cannot know each frame's under `format=source`.
/// No file has a tag for HDR, so that is tone-mapped here if it kept its depth on the way.
Payload in_format_for(const Encoder& encoder, const Payload& pixels, StepContext& context) {
  const ImageView given = pixels.image();
  const bool is_hdr = given.format.transfer != ColorTransfer::Sdr;
  if (!is_hdr && encoder.formats.contains(given.format.pixels)) return pixels;
  if (!kDecodedFormats.contains(given.format.pixels)) {
    throw Error("E704",
                fmt::format("cannot encode {} as {}; expected one of {}", to_string(given.format),
                            encoder.name, to_string(encoder.formats, ", ")),
                "put a Convert before the encoder");
  }
  ImageFormat format = given.format;
  format.pixels = nearest_format(format.pixels, encoder.formats);
  format.transfer = ColorTransfer::Sdr;
  Payload converted = context.allocate(format, MemoryType::Host);
  if (is_hdr) {
    ops::tone_map(given, {1, 1, 1, 1}, converted.image());
  } else {
    convert_pixels(given, converted.image());
  }
  return converted;
}

Subsampling parse_subsampling(const std::string& name) {
  if (name == "444") return Subsampling::Chroma444;
  return name == "422" ? Subsampling::Chroma422 : Subsampling::Chroma420;
}

class EncodeStep final : public Step {
 public:
  explicit EncodeStep(const Properties& properties)
      : encoder_(find_encoder(properties.text("format"))),
        options_{.quality = static_cast<int>(properties.integer("quality")),
                 .subsampling = parse_subsampling(properties.text("subsampling")),
                 .lossless = properties.flag("lossless"),
                 .top_down = properties.flag("top_down")},
        strip_(properties.text("metadata") == "strip"),
        container_(properties.text("container")) {}

  void process(Frame frame, StepContext& context) override {
    const auto [encoder, bitmap] = choose(*frame);
    const Payload pixels = in_format_for(encoder, frame->payload, context);
    const ImageView image = pixels.image();
    Diagnostics warnings;
    const ImageMetadata metadata = metadata_to_write(*frame, image.format.pixels, strip_, warnings);
    OutputBuffer output(context, image.format.packed_bytes() / (bitmap ? 8 : encoder.compression));
    encoder.encode(
        {image, encoder.name, options_, metadata, output, warnings, bitmap ? &*bitmap : nullptr});
    report_warnings(std::move(warnings), frame->info, context);
    context.emit(with_payload(frame, output.finish(std::string(encoder.codec))));
  }

 private:
  struct Choice {
    const Encoder& encoder;
    std::optional<Bitmap> bitmap;
  };

  bool goes_into_pdf(const FrameData& frame) const {
    if (container_ != kSourceFormat) return container_ == "pdf";
    const auto* page = frame.find<DocumentPage>();
    return page != nullptr && page->kind == DocumentKind::Pdf;
  }

  Choice choose(const FrameData& frame) const {
    if (goes_into_pdf(frame)) {
      std::optional<Bitmap> bitmap = exact_bitmap(frame.payload.image());
      return {pdf_encoder(frame, bitmap.has_value(), encoder_ == nullptr), std::move(bitmap)};
    }
    const Encoder& encoder = encoder_ != nullptr ? *encoder_ : source_encoder(frame);
    return {encoder, bitmap_for(encoder, frame)};
  }

  const Encoder* encoder_;  ///< Null to follow each frame's source.
  EncodeOptions options_;
  bool strip_;
  std::string container_;
};

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(kEncoders.size() + 1);
  for (const Encoder& encoder : kEncoders) names.emplace_back(encoder.codec);
  names.emplace_back(kSourceFormat);
  return names;
}

std::vector<PropertySpec> encode_properties() {
  return {
      {.name = "format",
       .type = PropertyType::Choice,
       .default_value = std::string("jpeg"),
       .choices = format_names(),
       .choice_aliases = {{"jpg", "jpeg"}, {"tif", "tiff"}},
       .help = "The file format. `source` is that of the file each frame came from, or PNG if "
               "there was none or it cannot be written."},
      {.name = "quality",
       .type = PropertyType::Int,
       .default_value = int64_t{90},
       .min = 1,
       .max = 100,
       .help = "Of JPEG and lossy WebP."},
      {.name = "subsampling",
       .type = PropertyType::Choice,
       .default_value = std::string("420"),
       .choices = {"420", "422", "444"},
       .choice_aliases = {{"4:2:0", "420"}, {"4:2:2", "422"}, {"4:4:4", "444"}},
       .help = "Of JPEG's chroma."},
      {.name = "lossless",
       .type = PropertyType::Bool,
       .default_value = false,
       .help = "Makes WebP keep every pixel exactly."},
      {.name = "top_down",
       .type = PropertyType::Bool,
       .default_value = false,
       .help = "Makes BMP store the top row first."},
      {.name = "metadata",
       .type = PropertyType::Choice,
       .default_value = std::string("keep"),
       .choices = {"keep", "strip"},
       .help = "Whether the source's EXIF, ICC profile, XMP and resolution are written."},
      {.name = "container",
       .type = PropertyType::Choice,
       .default_value = std::string("none"),
       .choices = {"none", "pdf", std::string(kSourceFormat)},
       .help = "Set by DocumentWriter. `pdf` writes what a PDF file takes as it is: Group 4 TIFF "
               "if black and white, JPEG for a lossy source under format=source, or else PNG. "
               "`source` does so for pages that came from a PDF."},
  };
}

void configure(const Properties& properties, Pins& pins) {
  const Encoder* encoder = find_encoder(properties.text("format"));
  pins.inputs[0].formats = encoder != nullptr ? encoder->formats : kDecodedFormats;
  pins.outputs[0].codec = properties.text("format");
}

ModuleSchema encode_schema() {
  return {
      .name = "ImageEncode",
      .help =
          "Encodes JPEG, PNG, TIFF, WebP, BMP or PNM, with the source's metadata. Warns of "
          "metadata that the format cannot hold.",
      .tags = {"function:encode", "backend:auto", "media:image", "format:jpeg", "format:png",
               "format:tiff", "format:webp", "format:bmp", "format:pnm"},
      .pins =
          {.inputs = {{.name = "input", .kinds = {FrameKind::Image}, .formats = kDecodedFormats}},
           .outputs = {{.name = "output",
                        .kinds = {FrameKind::Encoded},
                        .memory = PinMemory::Host}}},
      .properties = encode_properties(),
      .role = Role::Encoder,
      .handles = format_names(),
      .cost = {.cpu = 3500, .cuda = 40, .cuda_start = 300'000},
      .configure = configure,
      .create =
          [](const StepSetup& setup) {
            return make_stages(std::make_unique<EncodeStep>(setup.properties));
          },
      .has_cuda = true,
      .cuda_objection = [](const Properties& properties, const Facts& input) -> std::string {
        const std::string& format = properties.text("format");
        if (format == "jpeg" || (format == kSourceFormat && input.codec == "jpeg")) return {};
        return fmt::format("the format is {}, and the GPU encodes only JPEG", format);
      },
      .falls_back_to_cpu = true,
  };
}

const Registration kImageEncode([](Registry& registry) { registry.add(encode_schema()); });

}  // namespace
}  // namespace framelane::codecs
