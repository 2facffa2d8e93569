// The GPU's kernels and their jobs, run on the host and compared with the CPU's own code.

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

#include "framelane/registry.h"
#include "fuse/host_kernels.h"
#include "fuse/pictures.h"
#include "modules/tensor/host_passes.h"
#include "modules/tensor/preprocess/cpu_preprocess.h"
#include "modules/tensor/preprocess/fused_program.h"
#include "modules/tensor/stages/cpu_blocks.h"
#include "modules/tensor/stages/pass_jobs.h"

#ifdef FRAMELANE_HAVE_CUDA
#include "cuda/kernel_compiler.h"
#endif

namespace framelane::tensor {
namespace {

using testing::between;
using testing::Random;
using Bytes = std::vector<uint8_t>;
using Values = std::map<std::string, Value>;
using enum StageKind;

constexpr size_t kGuardBytes = 64;

Properties completed(std::string_view type, const Values& values) {
  Properties given;
  for (const auto& [name, value] : values) given.set(name, value);
  return Registry::shared().find(type)->complete(given);
}

Stage stage(StageKind kind, const Values& values) {
  return {kind, completed(to_string(kind), values)};
}

/// Each filling differs, so a byte that is left out shows; the guard after it is the same.
Bytes room_for(const Route& route, uint8_t filling) {
  Bytes bytes(packed_bytes(route.format), filling);
  bytes.resize(bytes.size() + kGuardBytes, 0xA5);
  return bytes;
}

Stage random_stage(Random& random, const TensorSpec& input) {
  const auto number = [&](int low, int high) { return int64_t{between(random, low, high)}; };
  const Extents size = extents_of(input);
  const char* layout = number(0, 1) == 0 ? "nchw" : "nhwc";
  const int64_t flags = number(0, 2);
  switch (number(0, 4)) {
    case 0:
      return stage(Quantize, {{"dtype", std::string(element_name(ElementType(number(0, 8))))},
                              {"q_scale", number(1, 999) / 8.0},
                              {"q_zp", number(-130, 130) * (flags == 0 ? 9999 : 1)},
                              {"rounding", std::to_string(number(0, 1) == 0 ? 1 : number(0, 3))}});
    case 1:
      return stage(Dequantize, {{"dq_scale", number(1, 999) / 7.0}, {"layout", layout}});
    case 2:
      return stage(Tessellate, {{"tile_depth", number(1, 2)},
                                {"tile_height", number(1, 5)},
                                {"tile_width", number(1, 40)},
                                {"tile_channels", number(1, 90)},
                                {"byte_align", number(0, 3)},
                                {"align_c16", flags > 0},
                                {"cblock", flags > 1}});
    case 3:
      return stage(Detessellate, {{"layout", layout}});
    default:
      return stage(Slice, {{"start_depth", number(0, size.depth - 1)},
                           {"start_height", number(0, size.height - 1)},
                           {"start_width", number(0, size.width / 2)},
                           {"start_channels", number(0, size.channels / 2)}});
  }
}

/// Returns the result, which is the same by the kernel and by the CPU's loops.
Bytes run_both_ways(const Route& route, Bytes input) {
  Bytes by_loops = room_for(route, 1);
  for (const Pass& pass : route.passes) run_on_cpu(pass, input.data(), by_loops.data());

  Bytes by_kernel = room_for(route, 2);
  run_kernel_on_host(route, input.data(), by_kernel.data());
  EXPECT_TRUE(by_kernel == by_loops);
  return by_loops;
}

TEST(TensorKernels, RandomRunsGiveTheSameBytesFusedOrNotAndOnEitherDevice) {
  Random random(3);
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const auto layout = static_cast<TensorLayout>(round % 3);
    const Extents size{between(random, 1, 2), between(random, 1, 4), between(random, 1, 50),
                       between(random, 1, 70)};
    const TensorSpec first{.shape = shape_of(size, layout), .layout = layout};
    Bytes input(byte_size(first));
    for (size_t i = 0; i < input.size(); i += sizeof(float)) {
      const float number = between(random, -999, 999) / 16.0F;
      const auto bits = static_cast<uint32_t>(i % 28 == 0 ? random() : kernel::bits_of(number));
      std::memcpy(&input[i], &bits, sizeof bits);
    }

    std::vector<Stage> stages;
    TensorSpec spec = first;
    Bytes stepwise = input;
    while (stages.size() < 5) {
      const Route route = plan_route({spec}, {&stages.emplace_back(random_stage(random, spec)), 1});
      stepwise = run_both_ways(route, stepwise);
      spec = route.outputs->tensors[0];
    }
    const Route fused = plan_route({first}, stages);
    EXPECT_EQ(fused.outputs->tensors[0], spec);
    EXPECT_TRUE(run_both_ways(fused, input) == stepwise);
  }
}

TEST(TensorKernels, ZerosAlignEachOfSeveralTensors) {
  std::vector<TensorSpec> inputs(3, {.element = ElementType::U8, .shape = {1, 1}});
  pack(inputs);
  const Stage widen = stage(Quantize, {{"dtype", "int8,int32,int8"}, {"q_scale", 2.0}});
  Bytes result = run_both_ways(plan_route(inputs, {&widen, 1}), {1, 2, 3});
  result.resize(result.size() - kGuardBytes);
  EXPECT_THAT(result, ::testing::ElementsAre(2, 0, 0, 0, 4, 0, 0, 0, 6));
}

/// Gentle colours, which do not clip and which any way of resizing chroma keeps.
Payload picture_of(const ImageFormat& format) {
  const Payload rgb =
      Payload::allocate(ImageFormat{.width = format.width, .height = format.height}, host_pool());
  for (int y = 0; y < format.height; ++y) {
    for (int i = 0; i < 3 * format.width; ++i) {
      const int x = i / 3;
      const double colour = 40 * std::sin(x * 0.05 + y * 0.04 + 2 * (i % 3));
      rgb.planes[0].row(y)[i] =
          static_cast<uint8_t>(128 + colour + 9 * std::sin(x * 0.3 - y * 0.2));
    }
  }
  Payload picture = Payload::allocate(format, host_pool());
  Registry::shared()
      .find("Convert")
      ->create_operation(completed("Convert", {{"format", std::string(to_string(format.pixels))}}))
      ->run(rgb.image(), picture.image());
  return picture;
}

struct Case {
  ImageFormat picture;
  Values values;
  std::vector<Stage> followers;
  float tolerance = 3;  ///< In levels.

  Preparation preparation() const {
    Values all = values;
    all.insert({{"width", 37.0}, {"height", 43.0}, {"scale", 1.0}, {"layout", "nchw"}});
    return Preparation(completed("Preprocess", all), followers);
  }
  fuse::Program program() const {
    const Preparation prepared = preparation();
    return make_fused_program(prepared, picture, prepared.fit(picture));
  }
};

std::vector<Case> varied_cases() {
  using enum PixelFormat;
  const auto video = [](PixelFormat pixels) {
    return ImageFormat{pixels, 150, 86, ColorMatrix::Bt709, ColorRange::Limited};
  };
  const Stage tiles =
      stage(Tessellate, {{"tile_width", 8.0}, {"byte_align", 1.0}, {"align_c16", true}});
  const Stage cut = stage(Slice, {{"start_width", 3.0},
                                  {"output_height", 30.0},
                                  {"start_height", 5.0},
                                  {"start_channels", 1.0}});
  return {
      {video(Nv12), {{"dtype", "fp16"}}},
      {video(Yuv420p), {{"color", "bgr"}, {"fill", "1,2,3"}, {"mean", "10,50,90"}}},
      {{P010, 37, 30, ColorMatrix::Bt2020, ColorRange::Limited, ColorTransfer::Pq}},
      {video(Yuv420p10), {{"fit", "stretch"}}},
      {video(Yuyv), {{"color", "gray"}, {"filter", "area"}}},
      {{Bgr, 37, 20}, {{"layout", "nhwc"}, {"dtype", "int8"}, {"q_zp", -128.0}}, {}, 0},
      {{Rgba, 20, 31}, {{"filter", "bicubic"}, {"dtype", "bf16"}}, {tiles}},
      {{Gray, 99, 61}, {{"fit", "top_left"}, {"dtype", "int16"}, {"tile_height", 5.0}}, {}, 1},
      {{Rgb, 61, 99}, {{"color", "bgr"}}, {stage(Quantize, {{"q_scale", 0.5}}), cut, tiles}, 2}};
}

TEST(TensorKernels, PreprocessIsOneKernelThatAgreesWithTheCpu) {
  testing::HostKernels kernels;
  const std::vector<Case> cases = varied_cases();
  for (const Case& one : cases) kernels.add(one.program());
  kernels.compile();
  EXPECT_EQ(kernels.size(), cases.size());

  for (const Case& one : cases) {
    SCOPED_TRACE(to_string(one.picture));
    const Preparation preparation = one.preparation();
    const Payload picture = picture_of(one.picture);
    Bytes by_loops = room_for(preparation.route(), 1);
    CpuPreprocess(preparation).run(picture.image(), preparation.fit(one.picture), by_loops.data());
    Bytes by_kernel = room_for(preparation.route(), 2);
    const ImageView images[] = {picture.image(), {.planes = {Plane{by_kernel.data()}}}};
    kernels.run(one.program(), images, 16);

    const kernel::TensorView cpu = view_of(preparation.pass().output, by_loops.data());
    const kernel::TensorView gpu = view_of(preparation.pass().output, by_kernel.data());
    for (int i = 0; i < cpu.height.size * cpu.width.size; ++i) {
      const int y = i / cpu.width.size;
      const int x = i % cpu.width.size;
      for (int c = 0; c < cpu.channels.size; ++c) {
        ASSERT_NEAR(gpu.load(0, y, x, c), cpu.load(0, y, x, c), one.tolerance) << y << " " << x;
        gpu.store(0, y, x, c, cpu.load(0, y, x, c));
      }
    }
    EXPECT_TRUE(by_kernel == by_loops) << "the padding or the guard differs";
  }
}

TEST(TensorKernels, PicturesOfMixedSizesShareTheirKernel) {
  const auto source_for = [](int width, int height) {
    return Case{{PixelFormat::Nv12, width, height}}.program().kernels.at(0).source;
  };
  EXPECT_EQ(source_for(3840, 2160), source_for(20, 10));
  EXPECT_EQ(source_for(74, 86), source_for(1080, 1920));
}

TEST(TensorKernels, CompileForTheGpu) {
#ifdef FRAMELANE_HAVE_CUDA
  const std::vector<Case> cases = varied_cases();
  for (const std::string& source : {pass_kernel_source(2), cases[0].program().kernels[0].source,
                                    cases[2].program().kernels[0].source}) {
    EXPECT_THAT(cuda::compile_kernel(source, 90), ::testing::StartsWith("\177ELF"));
  }
#else
  GTEST_SKIP() << "this build has no NVRTC";
#endif
}

}  // namespace
}  // namespace framelane::tensor
