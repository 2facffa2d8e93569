#include "twins.h"

#include <chrono>
#include <random>

namespace framelane::cudnn {

using cuda::check;

Twins::Twins(const Program& program, int frames, int capacity, Tuning tuning)
    : host(program, frames, capacity), engine(program, device_, capacity, tuning) {
  std::mt19937 random(1);
  for (int port = 0; port < frames * program.input_count; ++port) {
    const Storage& storage = program.buffers[port % program.input_count];
    const Tensor input({storage.is_float, false, Spacing::Spread}, {host.table().inputs[port]}, 0);
    for (int i = 0; i < storage.elements; ++i) input.store(i, 1, all_lanes(random() * 0x1p-32F));
  }
  inputs_ = upload(host.inputs());
  outputs_ = upload(host.outputs());
  std::vector<const void*> table;
  const auto list = [&](const void* const* addresses, int count, auto from, const Buffer& to) {
    for (int i = 0; i < count * frames; ++i) {
      table.push_back(to.data() + (static_cast<const uint8_t*>(addresses[i]) - from.data()));
    }
  };
  list(host.table().inputs, program.input_count, host.inputs(), *inputs_);
  list(host.table().outputs, program.output_count, host.outputs(), *outputs_);
  table_ = upload({reinterpret_cast<uint8_t*>(table.data()), table.size() * sizeof(void*)});
  auto* addresses = reinterpret_cast<void**>(table_->data());
  batch = {frames, {}, {addresses, addresses + frames * program.input_count}};
  const auto start = std::chrono::steady_clock::now();
  engine.prepare(frames);
  seconds_to_prepare =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  poison(program);
}

void Twins::poison(const Program& program) const {
  const Memory& memory = engine.memory();
  check(cudaMemsetAsync(memory.arena, 0xff, program.arena_bytes * memory.capacity, stream()),
        "fill");
  check(cudaMemsetAsync(outputs_->data(), 0xff, host.outputs().size(), stream()), "fill");
}

std::vector<float> Twins::download(const Program& program, const View& view) const {
  if (program.storage(view).home == Home::Output) {
    copy(host.outputs().data(), outputs_->data(), host.outputs().size());
  } else {
    const std::span<uint8_t> to = host.bytes_of(view);
    copy(to.data(), engine.memory().address(program, {view.buffer}), to.size());
  }
  return host.read(view);
}

double Twins::time(int repeats) {
  return time_in_graph(stream(), repeats, [&] { engine.run(batch, stream()); });
}

void Twins::copy(void* to, const void* from, size_t bytes) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copy");
  check(cudaStreamSynchronize(stream()), "run a launch");
}

std::shared_ptr<Buffer> Twins::upload(std::span<const uint8_t> bytes) const {
  auto buffer = device_.pool(MemoryType::CudaDevice).allocate(bytes.size());
  copy(buffer->data(), bytes.data(), bytes.size());
  return buffer;
}

}  // namespace framelane::cudnn
