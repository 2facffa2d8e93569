#include "modules/tensor/batch/batch_step.h"

#include <fmt/core.h>

#include <utility>

#include "core/dma_buffer.h"
#include "framelane/batch.h"
#include "modules/tensor/parts/frames.h"

namespace framelane::tensor {
namespace {

constexpr int kFramesACall = 64;

/// The frame as a batch of one. Throws Error if it cannot be one.
TensorSpec entry_of(const FrameData& frame) {
  if (const auto* image = std::get_if<ImageFormat>(&frame.payload.format)) {
    return {.element = ElementType::U8,
            .shape = {1, image->height, image->width, info(image->pixels).channels}};
  }
  const std::shared_ptr<const TensorSet> set = tensors_of(frame);
  if (set->tensors.size() != 1 || set->tensors[0].tiling || set->tensors[0].offset != 0) {
    throw Error("E508", "Batch takes one dense tensor a frame, but this has several, or tiles",
                "Use Detessellate for tiles. Take frames of several tensors one at a time.");
  }
  TensorSpec entry = set->tensors[0];
  entry.layout = TensorLayout::Plain;  // The others promise a batch of 1.
  if (entry.shape.empty() || entry.shape[0] != 1) entry.shape.insert(entry.shape.begin(), 1);
  return entry;
}

/// The place in a batch that starts at `data`, with the format of the member that goes there.
Payload place_for(const Payload& member, const Payload& batch, uint8_t* data) {
  const auto* image = std::get_if<ImageFormat>(&member.format);
  const size_t stride = image != nullptr ? image->row_bytes(0) : packed_bytes(member.format);
  return {member.format, batch.buffer, {{{data, static_cast<ptrdiff_t>(stride)}}}};
}

class BatchStep final : public Step {
 public:
  explicit BatchStep(const StepSetup& setup)
      : size_(setup.properties.integer("size")),
        memory_(setup.device != nullptr ? MemoryType::CudaDevice : MemoryType::Host) {}

  StepTraits traits() const override {
    return {.kind = StepKind::Serial, .max_batch = kFramesACall, .keeps_frames = true};
  }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    for (const Frame& frame : frames) {
      try {
        add(*frame, context);
      } catch (...) {
        context.fail(frame->info, diagnose_current_exception());
      }
    }
  }

  void on_event(const Event& event, StepContext& context) override {
    if (event.kind == EventKind::Flush || event.kind == EventKind::EndStream) send(context);
  }

  void finish(StepContext& context) override { send(context); }

 private:
  void add(const FrameData& frame, StepContext& context) {
    TensorSpec entry = entry_of(frame);
    if (const size_t bytes = byte_size(entry); bytes * size_ > kMostBytes) {
      throw Error("E500", fmt::format("a batch of {} of {} is over 2 GiB", size_, describe(entry)),
                  fmt::format("Set size to {} or less.", kMostBytes / bytes));
    }
    if (entry != entry_) send(context);
    entry_ = std::move(entry);
    // Attachments, such as the picture that a tensor was made from, are let go now.
    contents_.push_back(frame.payload);
    members_.frames.push_back(frame.info);
    if (contents_.size() == size_) send(context);
  }

  void send(StepContext& context) {
    if (contents_.empty()) return;
    const auto members = std::make_shared<const BatchMembers>(std::exchange(members_, {}));
    const std::vector<Payload> contents = std::exchange(contents_, {});
    auto set = std::make_shared<TensorSet>(TensorSet{{entry_}});
    set->tensors[0].shape[0] = std::ssize(contents);
    try {
      FrameData batch{members->frames.back(), stack(contents, content_format(*set), context)};
      batch.attach<TensorSet>(std::move(set));
      batch.attach(members);
      context.emit(make_frame(std::move(batch)));
    } catch (...) {
      const Diagnostic failure = diagnose_current_exception();
      for (const FrameInfo& member : members->frames) context.fail(member, failure);
    }
  }

  Payload stack(const std::vector<Payload>& contents, TensorFormat format,
                StepContext& context) const {
    Payload batch = context.allocate(std::move(format), memory_);
    const size_t entry_bytes = byte_size(entry_);
    uint8_t* next = batch.planes[0].data;
    for (const Payload& content : contents) {
      const Payload place = place_for(content, batch, std::exchange(next, next + entry_bytes));
      if (memory_ == MemoryType::Host) {
        copy_content(content, place);
        continue;
      }
      const auto* image = std::get_if<ImageFormat>(&content.format);
      const int rows = image != nullptr ? image->height : 1;
      context.stream().copy({place.planes[0], content.planes[0], entry_bytes / rows, rows});
      context.retain(content.buffer);
      context.count(Counter::DeviceCopies, 1);
      context.count(Counter::DeviceCopyBytes, entry_bytes);
    }
    return batch;
  }

  const size_t size_;
  const MemoryType memory_;
  TensorSpec entry_;  ///< Of each of `contents_`.
  std::vector<Payload> contents_;
  BatchMembers members_;
};

}  // namespace

Stages make_batch_stages(const StepSetup& setup) {
  return make_stages(std::make_unique<BatchStep>(setup));
}

}  // namespace framelane::tensor
