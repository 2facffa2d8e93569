#include "modules/scan/cuda/workspace.h"

namespace framelane::scan::device {

void Workspace::attach(StepContext& context) {
  context_ = &context;
  std::erase_if(*in_use_, [](const auto& buffer) { return buffer.use_count() == 1; });
  context.retain(in_use_);
}

void Workspace::launch(const Kernel& kernel) {
  const Size blocks = std::visit([](const auto& chosen) { return chosen.blocks(); }, kernel);
  launcher_(context_->stream(), kernel, blocks);
  context_->count(Counter::KernelLaunches, 1);
}

void Workspace::mark_ready(const Payload& image) {
  image.buffer->set_ready(context_->stream().record());
}

Payload Workspace::create(const ImageFormat& format) {
  Payload image = Payload::allocate(format, context_->device().pool(MemoryType::CudaDevice));
  in_use_->push_back(image.buffer);
  return image;
}

uint8_t* Workspace::borrow(MemoryType memory, size_t size) {
  return in_use_->emplace_back(context_->device().pool(memory).allocate(size))->data();
}

void Workspace::copy(std::string_view counter, void* to, const void* from, size_t size) {
  const auto plane = [&](const void* start) {
    return Plane{static_cast<uint8_t*>(const_cast<void*>(start)), static_cast<ptrdiff_t>(size)};
  };
  context_->stream().copy({.to = plane(to), .from = plane(from), .row_bytes = size});
  context_->count_named(counter, size);
}

}  // namespace framelane::scan::device
