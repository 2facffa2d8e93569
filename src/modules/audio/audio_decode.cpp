#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/property_specs.h"
#include "framelane/module.h"
#include "modules/audio/sound_decoder.h"

namespace framelane::audio {
namespace {

/// Bytes in memory, as a file for FFmpeg to read.
class MemoryFile {
 public:
  explicit MemoryFile(std::span<const uint8_t> bytes) : bytes_(bytes) {
    constexpr int kBufferBytes = 32 << 10;
    const auto reader = [](void* self, uint8_t* into, int count) {
      return static_cast<MemoryFile*>(self)->read(into, count);
    };
    const auto seeker = [](void* self, int64_t offset, int whence) {
      return static_cast<MemoryFile*>(self)->seek(offset, whence);
    };
    auto* buffer = static_cast<uint8_t*>(video::allocated(av_malloc(kBufferBytes)));
    context_ = video::allocated(
        avio_alloc_context(buffer, kBufferBytes, 0, this, reader, nullptr, seeker));
  }
  ~MemoryFile() {
    av_free(context_->buffer);
    avio_context_free(&context_);
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  AVIOContext* context() const { return context_; }

 private:
  int read(uint8_t* into, int wanted) {
    const int64_t count = std::min<int64_t>(wanted, std::ssize(bytes_) - position_);
    if (count <= 0) return AVERROR_EOF;
    std::memcpy(into, &bytes_[position_], count);
    position_ += count;
    return static_cast<int>(count);
  }

  int64_t seek(int64_t offset, int whence) {
    if (whence == SEEK_SET && offset >= 0) return position_ = offset;
    return whence == AVSEEK_SIZE ? std::ssize(bytes_) : AVERROR(EINVAL);
  }

  std::span<const uint8_t> bytes_;
  int64_t position_ = 0;
  AVIOContext* context_ = nullptr;
};

/// Each file begins and ends its stream, so that it is resampled and written on its own.
class DecodeStep final : public Step {
 public:
  explicit DecodeStep(Properties properties) : properties_(std::move(properties)) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  void process(Frame frame, StepContext& context) override {
    const MemoryFile file(frame->payload.bytes());
    FrameInfo info = frame->info;
    SoundDecoder decoder(file.context(), info.source ? *info.source : Source{}, properties_);
    uint64_t& next_index = next_indexes_[info.stream];
    info.index = next_index;
    context.emit_event({EventKind::BeginStream, info});
    size_t bytes = 0;
    while (Frame samples = read_or_fail(decoder, info, context)) {
      check_limit(bytes += packed_bytes(samples->payload.format));
      context.emit(std::move(samples));
      info.index += 1;
    }
    context.emit_event({EventKind::EndStream, info});
    next_index = info.index;
  }

 private:
  /// A throw would take back the samples before the failure too.
  static Frame read_or_fail(SoundDecoder& decoder, FrameInfo& info, StepContext& context) {
    try {
      return decoder.read(info, context);
    } catch (const Error&) {
      context.fail(info, diagnose_current_exception());
      info.index += 1;
      return nullptr;
    }
  }

  void check_limit(size_t bytes) const {
    const int64_t limit = properties_.integer("max_bytes");
    if (std::cmp_less_equal(bytes, limit)) return;
    throw Error("E964", fmt::format("the samples take more than the limit of {} bytes", limit),
                "Read the file with AudioReader, which has no limit, or raise AudioDecode's "
                "max_bytes.");
  }

  const Properties properties_;
  std::map<uint32_t, uint64_t> next_indexes_;
};

std::vector<PropertySpec> properties() {
  std::vector<PropertySpec> specs = raw_sound_properties();
  specs.push_back(integer_property("max_bytes", int64_t{1} << 30, 1, 1e15,
                                   "A file whose samples take more is refused."));
  return specs;
}

const Registration kAudioDecode([](Registry& registry) {
  registry.add(
      {.name = "AudioDecode",
       .help = "Decodes whole sound files. It is inserted after a reader of plain files.",
       .tags = {"function:decode", "backend:cpu", "media:audio"},
       .pins = {{{.name = "input", .kinds = {FrameKind::Encoded}, .memory = PinMemory::Host}},
                {audio_pin("output")}},
       .properties = properties(),
       .role = Role::Decoder,
       .handles = {"audio"},
       .create = [](const StepSetup& setup) {
         return make_stages(std::make_unique<DecodeStep>(setup.properties));
       }});
});

}  // namespace
}  // namespace framelane::audio
