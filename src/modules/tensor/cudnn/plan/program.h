// A network as a list of launches. Nothing here needs CUDA. Shapes are one frame's: a batch is an
// axis outside them all, so every model can be batched.
#pragma once

#include <limits>
#include <stdexcept>

#include "modules/tensor/cudnn/kernel/pass.h"
#include "modules/tensor/cudnn/plan/view.h"
#include "modules/tensor/infer/engine.h"

namespace framelane::cudnn {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

enum class Home { Arena, Constants, Input, Output };

struct Storage {
  Home home = Home::Arena;
  bool is_float = false;  ///< Otherwise FP16.
  int64_t elements = 0;   ///< In the arena, the frames of a batch are this far apart.
  /// Which input or output it is, or its first byte. An arena for N frames has it N times as far.
  int64_t position = 0;

  int64_t bytes() const { return elements * (is_float ? 4 : 2); }
};

struct Step {
  Op op = Op::Clamp;
  float a = 0;
  float b = 0;
  std::optional<View> operand;  ///< Has the shape of the launch's output.
};

enum class Kind {
  Pass,         ///< Our own kernel.
  Product,      ///< cuBLASLt: each row of the input with each row of the weights.
  Convolution,  ///< cuDNN, on packed NHWC. The weights are [filter][row][column][channel].
};

struct Launch {
  Kind kind = Kind::Pass;
  Head head = Head::Read;
  View input;
  View output;
  std::optional<View> weights;
  std::optional<View> bias;  ///< Of a Product.
  /// A Product can have an Add, then a Clamp that is a ReLU. A Convolution has none.
  std::vector<Step> steps;
  std::optional<Step> input_clamp;  ///< Of a depthwise convolution.
  Reach rows;
  Reach columns;
  int axis = 1;          ///< The one that a Product or a LogSumExp sums over.
  int64_t matrices = 0;  ///< In a frame, if a Product's weights are computed too.

  std::vector<const View*> sources() const;
};

struct Program {
  std::vector<Storage> buffers;
  std::vector<Launch> launches;
  std::vector<uint8_t> constants;
  int64_t arena_bytes = 0;  ///< For each frame.
  int input_count = 0;
  int output_count = 0;

  const Storage& storage(const View& view) const { return buffers.at(view.buffer); }
  /// Whether `view` is FP16 in the arena, with aligned groups of eight neighbours along `axis`.
  bool is_packed(const View& view, int axis) const;
  /// If it is packed, and its runs along `axis` are evenly spaced through a whole batch, their
  /// distance.
  std::optional<int64_t> pitch(const View& view, int axis) const;
};

/// what() is what the engine lacks, as `the operator GridSample`.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws Unsupported.
Program make_program(const infer::Network& network);

/// As `depthwise+2 1x48x64x64 to 1x48x32x32`, for one with two steps.
std::string describe(const Launch& launch);

// The stages of make_program, in order.

/// A launch or a few for each node that moves or changes elements.
Program lower(const infer::Network& network);
/// Drops what nothing reads, and folds elementwise passes into their neighbours.
void fuse(Program& program);
/// Gives the arena's buffers their positions. Those that are never live together may overlap.
void place_buffers(Program& program);

}  // namespace framelane::cudnn
