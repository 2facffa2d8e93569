#include "fuzz/decoding.h"

#include "fuzz/check.h"
#include "modules/image/codecs/signatures.h"

namespace framelane::fuzz {

Payload ExactContext::allocate(Format format, MemoryType /*memory*/) {
  const auto bytes = std::make_shared<std::vector<uint8_t>>(packed_bytes(format), filler_);
  const Buffer::Description description{.data = bytes->data(), .size = bytes->size()};
  return Payload::wrap(std::move(format), std::make_shared<Buffer>(description, [bytes] {}));
}

Picture decode(codecs::Bytes file, int reduction, uint8_t filler) {
  const codecs::FileType* type = codecs::identify(file);
  if (type == nullptr || type->decode == nullptr || type->decode == codecs::decode_heif) {
    throw Error("E700", "it is of no format that is fuzzed");
  }
  ExactContext context(filler);
  const codecs::DecodeOptions options{
      .max_pixels = kMostPixels,
      .tolerated_reduction = [reduction](const ImageFormat&) { return reduction; }};
  codecs::DecodeJob job{
      .file = file, .format_name = type->name, .options = options, .context = context};
  type->decode(job);
  for (const Diagnostic& warning : job.warnings) check_diagnostic(warning);
  require(job.orientation >= 1 && job.orientation <= 8, "an orientation is one of EXIF's");
  return {std::move(job.pixels), job.orientation, std::move(job.metadata)};
}

}  // namespace framelane::fuzz
