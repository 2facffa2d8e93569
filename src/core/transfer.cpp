#include "framelane/transfer.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/dma_buffer.h"

namespace framelane {
namespace {

constexpr int kTransferBatch = 4;

std::vector<CopyRegion> regions_between(const Payload& from, const Payload& to) {
  const auto* image = std::get_if<ImageFormat>(&from.format);
  if (image == nullptr) {
    const auto size = static_cast<ptrdiff_t>(packed_bytes(from.format));
    if (size == 0) return {};
    return {{{to.planes[0].data, size}, {from.planes[0].data, size}, static_cast<size_t>(size)}};
  }
  std::vector<CopyRegion> regions(info(image->pixels).plane_count);
  for (int plane = 0; plane < std::ssize(regions); ++plane) {
    regions[plane] = {to.planes[plane], from.planes[plane], image->row_bytes(plane),
                      image->plane_height(plane)};
  }
  return regions;
}

Payload copy_on_host(const Payload& from, MemoryType memory, StepContext& context) {
  Payload to = context.allocate(from.format, memory);
  copy_content(from, to);
  return to;
}

/// The counters of a copy's number and of its bytes.
std::pair<Counter, Counter> copy_counters(const Payload& from, MemoryType to) {
  using enum Counter;
  const bool uploads = from.memory() != MemoryType::CudaDevice;
  if (!uploads && to == MemoryType::CudaDevice) return {DeviceCopies, DeviceCopyBytes};
  if (from.kind() == FrameKind::Encoded) {
    return uploads ? std::pair{EncodedUploads, EncodedUploadBytes}
                   : std::pair{EncodedDownloads, EncodedDownloadBytes};
  }
  if (from.kind() == FrameKind::Records) {
    return uploads ? std::pair{RecordUploads, RecordUploadBytes}
                   : std::pair{RecordDownloads, RecordDownloadBytes};
  }
  return uploads ? std::pair{RawUploads, RawUploadBytes}
                 : std::pair{RawDownloads, RawDownloadBytes};
}

void count_copy(const Payload& from, MemoryType to, StepContext& context) {
  const auto [copies, bytes] = copy_counters(from, to);
  context.count(copies, 1);
  context.count(bytes, packed_bytes(from.format));
}

class TransferStep final : public Step {
 public:
  explicit TransferStep(TransferOptions options) : options_(std::move(options)) {}

  StepTraits traits() const override { return {.max_batch = kTransferBatch}; }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    std::vector<Outcome> outcomes;
    bool copied = false;
    for (const Frame& frame : frames) {
      try {
        outcomes.push_back({transfer(frame, context)});
        copied = copied || outcomes.back().frame != frame;
      } catch (...) {
        outcomes.push_back({frame, diagnose_current_exception()});
      }
    }
    auto send = [outcomes = std::move(outcomes)](StepContext& resumed) mutable {
      for (auto& [frame, failure] : outcomes) {
        failure ? resumed.fail(frame->info, *failure) : resumed.emit(std::move(frame));
      }
    };
    // Host code never looks at a fence, so what it is sent must be complete.
    if (copied && (options_.wait || options_.to != MemoryType::CudaDevice)) {
      context.resume_when_done(std::move(send));
    } else {
      send(context);
    }
  }

 private:
  struct Outcome {
    Frame frame;
    std::optional<Diagnostic> failure;
  };

  bool must_copy(const Payload& payload) const {
    if (!payload.buffer) return false;
    const bool there = payload.memory() == options_.to ||
                       (options_.to == MemoryType::Host && is_host_readable(payload.memory()));
    return !there || options_.copy_if_there;
  }

  Frame transfer(const Frame& frame, StepContext& context) const {
    FrameData next = *frame;
    bool changed = false;
    const auto move_payload = [&](Payload& payload) {
      if (!must_copy(payload)) return;
      payload = copy_payload(payload, options_.to, context);
      changed = true;
    };
    if (options_.content) move_payload(next.payload);
    for (Attachment& attachment : next.attachments) {
      if (std::ranges::count(options_.attachments, attachment.name) > 0) {
        move_payload(attachment.payload);
      }
    }
    return changed ? make_frame(std::move(next)) : frame;
  }

  const TransferOptions options_;
};

}  // namespace

void copy_content(const Payload& from, const Payload& to) {
  const CpuAccess reading(from, CpuAccess::Mode::Read);
  const CpuAccess writing(to, CpuAccess::Mode::Write);
  for (const CopyRegion& region : regions_between(reading.payload(), writing.payload())) {
    for (int y = 0; y < region.rows; ++y) {
      std::memcpy(region.to.row(y), region.from.row(y), region.row_bytes);
    }
  }
}

Payload copy_payload(const Payload& from, MemoryType memory, StepContext& context) {
  if (!from.buffer) return from;
  const bool from_device = from.memory() == MemoryType::CudaDevice;
  const bool to_device = memory == MemoryType::CudaDevice;
  if (!from_device && !to_device) return copy_on_host(from, memory, context);
  if (memory == MemoryType::DmaBuf) {
    throw Error("E308", "Cannot bridge CUDA_DEVICE → DMABUF directly.",
                "Route through HOST: CUDA_DEVICE → HOST → DMABUF");
  }

  const bool needs_staging = !from_device && from.memory() != MemoryType::HostPinned;
  const Payload source = needs_staging ? copy_on_host(from, MemoryType::HostPinned, context) : from;
  Payload to = context.allocate(from.format, to_device ? memory : MemoryType::HostPinned);
  for (const CopyRegion& region : regions_between(source, to)) context.stream().copy(region);
  context.retain(source.buffer);
  count_copy(from, memory, context);
  return to;
}

std::unique_ptr<Step> make_transfer_step(TransferOptions options) {
  return std::make_unique<TransferStep>(std::move(options));
}

}  // namespace framelane
