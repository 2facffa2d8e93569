#include "modules/image/nvjpeg/decoding.h"

#include <algorithm>

#include "framelane/image_chain.h"
#include "modules/image/codecs/policy.h"

namespace framelane::nvjpeg {
namespace {

/// The kernels add to what the engines decode, but nvJPEG first walks each file on the host. To
/// keep pace with one engine takes about five cores.
int kernel_share(int threads) { return std::clamp((threads - kThreadsForOtherSteps) / 5, 0, 2); }

/// A clockwise turn, and then perhaps a mirror from left to right.
struct Correction {
  double angle;
  bool mirror;
};

/// By EXIF orientation.
constexpr Correction kCorrections[] = {{0, false},   {0, false},  {0, true},
                                       {180, false}, {180, true}, {90, true},
                                       {90, false},  {270, true}, {270, false}};

ImageChain chain_for(Correction correction, Registry& registry) {
  ImageChain chain;
  const auto append = [&](const std::string& type, const std::string& property, Value value) {
    const ModuleSchema& schema = *registry.find(type);
    Properties properties;
    properties.set(property, std::move(value));
    chain.append(type, schema, schema.complete(properties));
  };
  append("Rotate", "angle", correction.angle);
  if (correction.mirror) append("Flip", "direction", std::string("horizontal"));
  return chain;
}

bool suits_nvjpeg(const codecs::JpegHeader& header) {
  return header.precision == 8 && header.is_ycbcr_or_gray && header.has_huffman_tables &&
         !header.progressive && !header.arithmetic && !header.lossless;
}

Stages create_decoder(const StepSetup& setup, Registry& registry) {
  const auto rules = std::make_shared<const DecodeRules>(setup, registry);
  const int engines = Library::get().engine_count;
  Stages stages;
  Round round;
  if (engines > 0 && setup.optimisations.jpeg_engines) {
    round = {engines, kernel_share(setup.threads)};
    // The slow share goes first, while the files that wait behind it are still compressed.
    if (round.kernel_files > 0) {
      stages.push_back(make_sharing_kernel_decoder(rules, round, setup.threads));
    }
    stages.push_back(make_engine_decoder(rules, round));
  }
  stages.push_back(make_last_kernel_decoder(rules, round, setup.threads));
  return stages;
}

const Registration kImageDecode([](Registry& registry) {
  registry.add_cuda("ImageDecode", [&registry](const StepSetup& setup) {
    return create_decoder(setup, registry);
  });
});

}  // namespace

nvjpegImage_t Decoding::allocate(StepContext& context) {
  const PixelFormat format = is_gray() ? PixelFormat::Gray : PixelFormat::Rgb;
  pixels =
      context.allocate(ImageFormat{format, header.width, header.height}, MemoryType::CudaDevice);
  return {{pixels.planes[0].data}, {static_cast<size_t>(pixels.planes[0].stride)}};
}

DecodeRules::DecodeRules(const StepSetup& setup, Registry& registry)
    : max_pixels_(setup.properties.integer("max_pixels")),
      autorotate_(setup.properties.flag("autorotate")) {
  for (size_t orientation = 2; orientation < upright_steps_.size(); ++orientation) {
    upright_steps_[orientation] = setup.device->create_chain_step(
        chain_for(kCorrections[orientation], registry), setup.optimisations);
  }
}

std::optional<Decoding> DecodeRules::accept(const Frame& frame) const {
  if (frame->payload.kind() != FrameKind::Encoded) return std::nullopt;
  const std::span<const uint8_t> file = frame->payload.bytes();
  std::optional<codecs::JpegHeader> header = codecs::read_jpeg_header(file);
  if (!header || !suits_nvjpeg(*header) || int64_t{header->width} * header->height > max_pixels_ ||
      !codecs::has_jpeg_end(file, *header)) {
    return std::nullopt;
  }
  return Decoding{frame, *std::move(header)};
}

void DecodeRules::send(Decoding decoding, StepContext& context) const {
  context.count(Counter::EncodedUploads, 1);
  context.count(Counter::EncodedUploadBytes, decoding.file->payload.bytes().size());
  const int orientation = autorotate_ ? decoding.header.orientation : 1;
  decoding.header.metadata.codec = "jpeg";
  FrameData decoded = *decoding.file;
  decoded.payload = std::move(decoding.pixels);
  decoded.attach(codecs::metadata_attachment(std::move(decoding.header.metadata), orientation));
  Frame frame = make_frame(std::move(decoded));
  if (orientation == 1) return context.emit(std::move(frame));
  upright_steps_[orientation]->process_batch({&frame, 1}, context);
}

}  // namespace framelane::nvjpeg
