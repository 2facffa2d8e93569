#include "host_run.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "modules/tensor/cudnn/kernel/heads.h"

namespace framelane::cudnn {
namespace {

std::shared_ptr<Buffer> poisoned(size_t bytes) {
  auto buffer = host_pool().allocate(std::max<size_t>(bytes, 1));
  std::memset(buffer->data(), 0xff, bytes);
  return buffer;
}

/// What the libraries are promised.
Half* aligned(const void* data, int64_t pitch) {
  if (reinterpret_cast<uintptr_t>(data) % sizeof(Halves) != 0 || pitch % kLanes != 0) {
    throw std::logic_error("a library is given a matrix that is not aligned");
  }
  return static_cast<Half*>(const_cast<void*>(data));
}

Half* row_of(const Matrix& matrix, int64_t row) {
  return aligned(matrix.data, matrix.pitch) + row * matrix.pitch;
}

/// Weights as [depth][column], so that the sums of a row vectorise.
class Sums {
 public:
  Sums(const Half* weights, int64_t columns, int64_t depth, int64_t pitch)
      : sums_(columns), weights_(columns * depth) {
    for (int64_t i = 0; i < columns * depth; ++i) {
      weights_[i] = widen(weights[i % columns * pitch + i / columns]);
    }
  }

  void add(const Half* input, int64_t first, int64_t count) {
    const size_t columns = sums_.size();
    float* __restrict sums = sums_.data();
    for (int64_t k = 0; k < count; ++k) {
      const float factor = widen(input[k]);
      const float* __restrict weights = &weights_[(first + k) * columns];
      for (size_t column = 0; column < columns; ++column) sums[column] += factor * weights[column];
    }
  }

  float take(int64_t column) { return std::exchange(sums_[column], 0.0F); }

 private:
  std::vector<float> sums_;
  std::vector<float> weights_;
};

void multiply(const ProductCall& call) {
  for (int64_t matrix = 0; matrix < call.matrices; ++matrix) {
    Sums sums(row_of(call.weights, matrix * call.columns), call.columns, call.depth,
              call.weights.pitch);
    const Half* bias = aligned(call.bias, 0);
    for (int64_t row = matrix * call.rows; row < (matrix + 1) * call.rows; ++row) {
      sums.add(row_of(call.input, row), 0, call.depth);
      const Half* addend = call.addend.data != nullptr ? row_of(call.addend, row) : nullptr;
      Half* output = row_of(call.output, row);
      for (int64_t column = 0; column < call.columns; ++column) {
        float sum = sums.take(column);
        if (bias != nullptr) sum += widen(bias[column]);
        if (addend != nullptr) sum += widen(addend[column]);
        output[column] = narrow(call.relu && sum < 0 ? 0 : sum);
      }
    }
  }
}

void convolve(const ConvolutionCall& call) {
  const int taps = call.rows.taps.count * call.columns.taps.count;
  const int64_t depth = int64_t{taps} * call.channels;
  Sums sums(aligned(call.weights, depth), call.filters, depth, depth);
  const auto source = [](const Reach& reach, int place, int tap) {
    return place * reach.taps.stride - reach.pad + tap * reach.taps.dilation;
  };
  const Half* input = aligned(call.input, call.channels);
  Half* output = aligned(call.output, call.filters);
  for (int pixel = 0; pixel < call.pictures * call.height * call.width; ++pixel) {
    const int64_t picture = pixel / (call.height * call.width);
    for (int tap = 0; tap < taps; ++tap) {
      const int y =
          source(call.rows, pixel / call.width % call.height, tap / call.columns.taps.count);
      const int x = source(call.columns, pixel % call.width, tap % call.columns.taps.count);
      if (y < 0 || y >= call.rows.extent || x < 0 || x >= call.columns.extent) continue;
      sums.add(input + ((picture * call.rows.extent + y) * call.columns.extent + x) * call.channels,
               tap * call.channels, call.channels);
    }
    for (int filter = 0; filter < call.filters; ++filter) *output++ = narrow(sums.take(filter));
  }
}

}  // namespace

infer::Network load_network(const std::string& path, int64_t side) {
  infer::Network network{onnx::load_model(path)};
  std::vector<Shape> shapes;
  for (const onnx::Port& port : network.model->inputs) {
    Shape shape = port.shape.value();
    if (!shape.empty() && shape[0] < 0) shape[0] = 1;
    std::ranges::replace(shape, -1, side);
    network.inputs.push_back({port.name, onnx::element_of(port.type).value(), shape});
    shapes.push_back(shape);
  }
  network.shapes = onnx::infer_shapes(*network.model, shapes);
  if (!network.shapes.unknown_operator.empty()) {
    throw Unsupported("the operator " + network.shapes.unknown_operator);
  }
  for (const onnx::Port& port : network.model->outputs) {
    const onnx::ValueInfo& value = network.shapes.at(port.name);
    network.outputs.push_back({port.name, onnx::element_of(value.type).value(), value.shape});
  }
  return network;
}

HostRun::HostRun(const Program& program, int frames, int capacity)
    : program_(program),
      frames_(frames),
      constants_(poisoned(program.constants.size())),
      arena_(poisoned(program.arena_bytes * capacity)),
      inputs_(make_ports(Home::Input)),
      outputs_(make_ports(Home::Output)),
      memory_{constants_->data(), arena_->data(), capacity},
      table_{inputs_.addresses.data(), outputs_.addresses.data()} {
  std::ranges::copy(program.constants, constants_->data());
}

HostRun::Ports HostRun::make_ports(Home home) const {
  std::vector<size_t> starts{0};
  for (int frame = 0; frame < frames_; ++frame) {
    for (const Storage& storage : program_.buffers) {
      if (storage.home == home) starts.push_back(starts.back() + storage.bytes());
    }
  }
  Ports ports{poisoned(starts.back())};
  ports.bytes = {ports.buffer->data(), starts.back()};
  starts.pop_back();
  for (const size_t start : starts) ports.addresses.push_back(ports.bytes.data() + start);
  return ports;
}

void HostRun::run(const Launch& launch, int64_t enough_threads) {
  const Call call = make_call(program_, launch, memory_, frames_, enough_threads);
  if (const auto* product = std::get_if<ProductCall>(&call)) return multiply(*product);
  if (const auto* convolution = std::get_if<ConvolutionCall>(&call)) return convolve(*convolution);
  const auto& pass = std::get<PassCall>(call);
  const Arguments arguments = pass.arguments_for(table_);
  for (int frame = 0; frame < frames_; ++frame) {
    for (unsigned thread = 0; thread < arguments.threads; ++thread) {
      PassThread(pass.style, arguments, frame, thread).run();
    }
  }
}

std::span<uint8_t> HostRun::bytes_of(const View& view) const {
  return {static_cast<uint8_t*>(memory_.address(program_, {view.buffer})),
          static_cast<size_t>(program_.storage(view).bytes() * frames_)};
}

std::vector<float> HostRun::read(const View& view) const {
  std::vector<int64_t> indices{view.offset};
  for (int axis = 0; axis < view.rank(); ++axis) {
    std::vector<int64_t> longer;
    for (const int64_t index : indices) {
      for (int64_t i = 0; i < view.shape[axis]; ++i)
        longer.push_back(index + i * view.strides[axis]);
    }
    indices = std::move(longer);
  }
  const Storage& storage = program_.storage(view);
  std::vector<float> elements;
  for (int frame = 0; frame < frames_; ++frame) {
    const void* base = storage.home == Home::Output
                           ? table_.outputs[frame * program_.output_count + storage.position]
                           : bytes_of(view).data() + frame * storage.bytes();
    const Tensor tensor({storage.is_float}, {base}, 0);
    for (const int64_t index : indices) elements.push_back(tensor.element(static_cast<int>(index)));
  }
  return elements;
}

double relative_distance(const std::vector<float>& actual, const std::vector<float>& expected) {
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double difference = actual.at(i) - expected[i];
    error += difference * difference;
    size += double{expected[i]} * expected[i];
  }
  return error == 0 ? 0 : std::sqrt(error / size);
}

}  // namespace framelane::cudnn
