#include <algorithm>

#include "modules/tensor/cudnn/plan/program.h"

namespace framelane::cudnn {
namespace {

bool is_map(const Launch& launch) { return launch.kind == Kind::Pass && launch.head == Head::Read; }

bool is_relu(const Step& step) {
  return step.op == Op::Clamp && step.a == 0 && step.b == kInfinity;
}

void drop_unread(Program& program) {
  std::vector<bool> is_read(program.buffers.size());
  std::vector<Launch> kept;
  for (auto launch = program.launches.rbegin(); launch != program.launches.rend(); ++launch) {
    if (!is_read[launch->output.buffer] && program.storage(launch->output).home != Home::Output) {
      continue;
    }
    for (const View* source : launch->sources()) is_read[source->buffer] = true;
    kept.push_back(*launch);
  }
  program.launches.assign(kept.rbegin(), kept.rend());
}

/// No element is written twice, so a launch may always be put off until its one reader's turn.
class Fuser {
 public:
  explicit Fuser(const Program& program) : program_(program), readers_(program.buffers.size()) {
    for (const Launch& launch : program.launches) {
      for (const View* source : launch.sources()) ++readers_[source->buffer];
    }
  }

  std::vector<Launch> run() {
    for (Launch launch : program_.launches) {
      if (launch.head == Head::Depthwise) {
        take_input_clamp(launch);
      } else if (is_map(launch) && !join_writer(launch) && commutes(launch)) {
        Launch swapped = launch;
        std::swap(swapped.input, *swapped.steps[0].operand);
        if (join_writer(swapped)) launch = swapped;
      }
      done_.push_back(std::move(launch));
    }
    return std::move(done_);
  }

 private:
  static bool commutes(const Launch& map) {
    return !map.steps.empty() && (map.steps[0].op == Op::Add || map.steps[0].op == Op::Multiply);
  }

  /// The launch that writes just `view`, if nothing else reads its buffer.
  std::vector<Launch>::iterator sole_writer(const View& view) {
    if (readers_[view.buffer] != 1) return done_.end();
    return std::ranges::find(done_, view, &Launch::output);
  }

  bool library_can_run(const Launch& product) const {
    auto step = product.steps.begin();
    const auto end = product.steps.end();
    if (step != end && step->op == Op::Add && program_.pitch(*step->operand, product.axis)) ++step;
    if (step != end && is_relu(*step)) ++step;
    // A product writes whole groups of eight, which must not reach into a neighbour.
    const int64_t columns = product.output.shape[product.axis];
    const std::optional<int64_t> pitch = program_.pitch(product.output, product.axis);
    return step == end && product.matrices == 0 && pitch && columns % kLanes == 0;
  }

  /// Turns `map` into the launch that computes its input, followed by its own steps.
  bool join_writer(Launch& map) {
    const auto writer = sole_writer(map.input);
    if (writer == done_.end() || writer->kind == Kind::Convolution) return false;
    Launch joined = *writer;
    joined.output = map.output;
    joined.steps.insert(joined.steps.end(), map.steps.begin(), map.steps.end());
    if (joined.kind == Kind::Pass ? joined.steps.size() > kMaxSteps : !library_can_run(joined)) {
      return false;
    }
    done_.erase(writer);
    map = std::move(joined);
    return true;
  }

  /// cuBLASLt has no ReLU6, so the depthwise convolution that follows one applies it as it reads.
  void take_input_clamp(Launch& depthwise) {
    const auto writer = sole_writer(depthwise.input);
    if (writer == done_.end() || !is_map(*writer) || writer->steps.size() != 1) return;
    const Step& step = writer->steps[0];
    if (step.op != Op::Clamp || !program_.is_packed(writer->input, 1)) return;
    depthwise.input_clamp = step;
    depthwise.input = writer->input;
    done_.erase(writer);
  }

  const Program& program_;
  std::vector<int> readers_;
  std::vector<Launch> done_;
};

}  // namespace

void fuse(Program& program) {
  drop_unread(program);
  program.launches = Fuser(program).run();
}

}  // namespace framelane::cudnn
