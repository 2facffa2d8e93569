#include <fmt/core.h>

#include "framelane/module.h"
#include "modules/image/codecs/codec.h"
#include "modules/image/codecs/pixels.h"
#include "modules/image/codecs/policy.h"
#include "modules/image/codecs/signatures.h"

namespace framelane::codecs {
namespace {

const FileType& decodable_type(Bytes file) {
  if (file.empty()) {
    throw Error("E700", "the file is empty; expected an image", "copy or export the file again");
  }
  const FileType* type = identify(file);
  if (type == nullptr) {
    throw Error("E700",
                "the content is not an image of a known format; expected JPEG, PNG, TIFF, WebP, "
                "BMP, PNM, HEIC or AVIF",
                "check that the file is an image, and that its first bytes are intact; "
                "read a video with VideoReader, and bare pixels with FileReaderModule's rawFormat");
  }
  if (type->name == "PDF") {
    throw Error("E702", "cannot decode PDF files as one picture",
                "read them with DocumentReader, which sends a frame for each page");
  }
  if (type->name.ends_with("video")) {
    throw Error("E702", fmt::format("cannot decode {} files as one picture", type->name),
                "read them with VideoReader, which sends every frame");
  }
  if (type->decode == nullptr) DecodeJob::throw_unsupported(fmt::format("{} files", type->name));
  return *type;
}

Payload upright(Payload stored, int orientation, StepContext& context) {
  if (orientation == 1) return stored;
  const ImageView view = stored.image();
  Payload turned = context.allocate(upright_format(view.format, orientation), MemoryType::Host);
  turn_upright(view, orientation, turned.image());
  return turned;
}

class DecodeStep final : public Step {
 public:
  explicit DecodeStep(const StepSetup& setup)
      : options_{.max_pixels = setup.properties.integer("max_pixels"),
                 .autorotate = setup.properties.flag("autorotate"),
                 .tolerated_reduction = setup.tolerated_reduction} {}

  void process(Frame frame, StepContext& context) override {
    const Bytes file = frame->payload.bytes();
    const FileType& type = decodable_type(file);
    DecodeJob job{.file = file, .format_name = type.name, .options = options_, .context = context};
    type.decode(job);
    report_warnings(std::move(job.warnings), frame->info, context);

    const int orientation = options_.autorotate ? job.orientation : 1;
    job.metadata.codec = type.codec;
    FrameData decoded = *frame;
    decoded.payload = upright(std::move(job.pixels), orientation, context);
    decoded.attach(metadata_attachment(std::move(job.metadata), orientation));
    context.emit(make_frame(std::move(decoded)));
  }

 private:
  DecodeOptions options_;
};

ModuleSchema decode_schema() {
  return {
      .name = "ImageDecode",
      .help =
          "Decodes JPEG, PNG, TIFF, WebP, BMP and PNM, and HEIC and AVIF where libheif is "
          "installed. The content decides the format. Keeps EXIF, ICC, XMP and resolution "
          "for an encoder.",
      .tags = {"function:decode", "backend:auto", "media:image", "format:jpeg", "format:png",
               "format:tiff", "format:webp", "format:bmp", "format:pnm"},
      .pins =
          {.inputs = {{.name = "input", .kinds = {FrameKind::Encoded}, .memory = PinMemory::Host}},
           .outputs = {{.name = "output",
                        .kinds = {FrameKind::Image},
                        .formats = kDecodedFormats}}},
      .properties = {{.name = "max_pixels",
                      .type = PropertyType::Int,
                      .default_value = kDefaultMaxPixels,
                      .min = 1,
                      .help = "Refuses a file whose header claims more pixels than this."},
                     {.name = "autorotate",
                      .type = PropertyType::Bool,
                      .default_value = true,
                      .help = "Turns the picture upright, as its EXIF orientation says."}},
      .role = Role::Decoder,
      .handles = {std::string(kAnyImageCodec), "jpeg", "png", "tiff", "webp", "bmp", "pnm", "ppm",
                  "pgm", "pbm", "heic", "avif"},
      .cost = {.cpu = 3500, .cuda = 70, .cuda_start = 1'000'000},
      .create =
          [](const StepSetup& setup) { return make_stages(std::make_unique<DecodeStep>(setup)); },
      .has_cuda = true,
      .cuda_objection = [](const Properties&, const Facts& input) -> std::string {
        if (input.codec.empty() || input.codec == kAnyImageCodec || input.codec == "jpeg")
          return {};
        return fmt::format("the input is {}, and the GPU decodes only JPEG", input.codec);
      },
      .falls_back_to_cpu = true,
  };
}

const Registration kImageDecode([](Registry& registry) { registry.add(decode_schema()); });

}  // namespace
}  // namespace framelane::codecs
