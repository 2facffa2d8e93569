// The GPU's way of decoding, carried out on the host, and values that change during a run.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "framelane/detections.h"
#include "framelane/records.h"
#include "framelane/registry.h"
#include "modules/tensor/parts/frames.h"
#include "modules/vision/decode/decoder.h"
#include "modules/vision/decode/device_batch.h"
#include "support/recording_context.h"

#ifdef FRAMELANE_HAVE_CUDA
#include "cuda/kernel_compiler.h"
#endif

namespace framelane::vision::decode {
namespace {

using Shapes = std::vector<std::vector<int64_t>>;

constexpr int64_t kSide = 256;
const Shapes kPose{{1, 56, 1344}};
const Shapes kMovenet{{1, 1, 64, 64},  {1, 2, 64, 64},  {1, 2, 64, 64},
                      {1, 34, 64, 64}, {1, 17, 64, 64}, {1, 34, 64, 64}};

std::vector<int> shuffled(int count) {
  static std::mt19937 random(1);
  std::vector<int> order(std::max(count, 0));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  return order;
}

/// Meets the items in any order, as a GPU's threads do.
struct ShuffledBlock : Block {
  template <class Work>
  void each(int count, const Work& work) const {
    for (const int item : shuffled(count)) work(item);
  }
  template <class Work>
  Key greatest(int count, const Work& work) const {
    Key best = 0;
    each(count, [&](int item) { best = greater(best, work(item, item % 2 == 0 ? best : 0)); });
    return best;
  }
};

struct Rig {
  Rig(const Shapes& shapes, const std::string& suppression) {
    for (const auto& shape : shapes) tensors->tensors.push_back({.shape = shape});
    tensor::pack(tensors->tensors);
    Properties given;
    given.set("input_width", kSide);
    given.set("input_height", kSide);
    given.set("suppression", suppression);
    given.set("top_k", int64_t{20});
    Derivation derivation(schema, schema.complete(given), {});
    derivation.contract.inputs = tensors->tensors;
    schema.derive(derivation);
    setup = {.properties = derivation.properties(),
             .contract = std::make_shared<Contract>(derivation.contract)};
  }

  /// Few different values, so that many scores are equal. Box sizes are larger than the rest.
  Frame random_frame(unsigned seed) const {
    std::mt19937 random(seed);
    const Payload content = Payload::allocate(tensor::content_format(*tensors), host_pool());
    const std::span values(reinterpret_cast<float*>(content.planes[0].data),
                           content.bytes().size() / sizeof(float));
    for (float& value : values) value = static_cast<float>(random() % 64) / 64;
    const bool is_pose = tensors->tensors.size() == 1;
    for (float& value : is_pose ? values.first(4 * 1344) : values.subspan(4096, 8192)) value *= 9;
    return tensor::make_tensor_frame(make_frame({}), content, tensors);
  }

  const ModuleSchema& schema = *Registry::shared().find("BoxDecode");
  std::shared_ptr<TensorSet> tensors = std::make_shared<TensorSet>();
  StepSetup setup;
  testing::RecordingContext context;
};

void expect_batch_equals_cpu_step(const Shapes& shapes, const std::string& suppression) {
  constexpr int kSlots = 4;
  Rig rig(shapes, suppression);
  const Stages cpu = rig.schema.create(rig.setup);
  const Decoder decoder(rig.setup);
  std::vector<Frame> inputs;
  std::vector<Prepared> batch;
  std::vector<Job> jobs;
  for (unsigned seed = 0; seed < kSlots - 1; ++seed) {
    const Frame& frame = inputs.emplace_back(rig.random_frame(seed));
    cpu[0]->process(frame, rig.context);
    batch.push_back(decoder.prepare(frame, MemoryType::Host, rig.context));
    std::ranges::fill(batch.back().scratch.bytes(), 0xFF);
    jobs.push_back(batch.back().job);
  }
  std::vector<uint8_t> parameters(parameter_bytes(kSlots));
  write_parameters(decoder.settings(), jobs, parameters.data());
  for (const Launch& launch : launches_for(decoder.settings().heads)) {
    for (const int block : shuffled(launch.blocks_per_job * kSlots)) {
      run_pass(launch.pass, ShuffledBlock(), block, {parameters.data(), launch.blocks_per_job});
    }
  }
  const auto* counted = reinterpret_cast<const Job*>(parameters.data() + sizeof(Settings));
  EXPECT_GT(counted->found, 128) << "there should be more peaks than have room";
  for (size_t frame = 0; frame < batch.size(); ++frame) {
    const Payload& result = batch[frame].result->payload;
    EXPECT_GT(detections_in(result).count(), 1);
    EXPECT_TRUE(
        std::ranges::equal(record_bytes(result), record_bytes(rig.context.frames[frame]->payload)));
  }
}

TEST(DeviceBatch, GivesTheCpusBoxesInAnyOrderOfWork) { expect_batch_equals_cpu_step(kPose, "iou"); }

TEST(DeviceBatch, GivesTheCpusPeopleInAnyOrderOfWork) {
  expect_batch_equals_cpu_step(kMovenet, "oks");
}

TEST(DeviceBatch, Compiles) {
#ifdef FRAMELANE_HAVE_CUDA
  const std::string code = cuda::compile_kernel(program_source(), 90, cuda::Arithmetic::Exact);
  for (const char* name : kKernelNames) EXPECT_NE(code.find(name), std::string::npos) << name;
#else
  GTEST_SKIP() << "built without CUDA";
#endif
}

TEST(BoxDecode, TakesNewLimitsBetweenFrames) {
  Rig rig(kPose, "iou");
  const Stages stages = rig.schema.create(rig.setup);
  const auto count_with = [&](const char* name, const Value& value) {
    rig.setup.properties.set(name, value);
    stages[0]->reconfigure("", rig.setup.properties);
    stages[0]->process(rig.random_frame(1), rig.context);
    return detections_in(rig.context.frames.back()->payload).count();
  };
  EXPECT_EQ(count_with("overlap", 1.0), 20);
  EXPECT_EQ(count_with("top_k", int64_t{500}), 500);
  EXPECT_LT(count_with("overlap", 0.1), 100);
  EXPECT_EQ(count_with("threshold", 0.99), 0);
}

TEST(BoxDecode, RefusesAFrameOfOtherTensors) {
  Rig rig(kPose, "iou");
  try {
    rig.schema.create(rig.setup)[0]->process(Rig(kMovenet, "iou").random_frame(1), rig.context);
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.diagnostic().code, "E557");
  }
}

}  // namespace
}  // namespace framelane::vision::decode
