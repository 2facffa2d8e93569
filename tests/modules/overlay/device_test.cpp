// The steps on the simulated device, with the GPU's kernels run on the host, against the CPU.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>
#include <iterator>
#include <random>

#include "framelane/pipeline.h"
#include "modules/overlay/kernel/blocks.h"
#include "modules/overlay/modules.h"
#include "run/simulated_device.h"
#include "support/temp_folder.h"

#ifdef FRAMELANE_HAVE_CUDA
#include "cuda/kernel_compiler.h"
#include "modules/overlay/cuda/program.h"
#endif

namespace framelane::overlay {
namespace {

using testing::SimulatedDevice;

struct HostBlock {
  template <class Work>
  bool any(const Work& work) const {
    bool result = false;
    for (int thread = 0; thread < draw::kThreads; ++thread) result |= work(thread);
    return result;
  }
};

class SimulatedBackend final : public Backend {
 public:
  explicit SimulatedBackend(SimulatedDevice& device) : device_(device) {}

  MemoryType memory() const override { return MemoryType::CudaDevice; }

  void draw(const Figures& figures, const draw::Canvas& canvas,
            StepContext& context) const override {
    FiguresJob job{figures, canvas};
    resolve(job.figures.first);
    resolve(job.figures.counted);
    resolve(job.canvas);
    SimulatedDevice::launch(context.stream(), [job]() mutable {
      std::vector<draw::Primitive> list(static_cast<size_t>(job.figures.room) *
                                        job.figures.slots());
      job.primitives = list.data();
      for (int block = 0; block < kBlocks; ++block) {
        for (int thread = 0; thread < draw::kThreads; ++thread) list_figures(job, block, thread);
      }
      bool touching[draw::kThreads];
      for (int tile = 0; tile < tile_count(job.canvas); ++tile)
        paint_figures(job, tile, HostBlock{}, touching);
    });
  }

  void stamp(const Stamp& given, StepContext& context) const override {
    Stamp stamp = given;
    resolve(stamp.source);
    resolve(stamp.target);
    SimulatedDevice::launch(context.stream(), [stamp] {
      for (int block = 0; block < kBlocks; ++block) {
        for (int thread = 0; thread < draw::kThreads; ++thread) stamp_rows(stamp, block, thread);
      }
    });
  }

  void count(const Census& census, StepContext& context) const override {
    CensusJob job{census};
    resolve(job.census.picture);
    resolve(job.census.mask.first);
    resolve(job.census.shares);
    SimulatedDevice::launch(context.stream(), [job]() mutable {
      std::vector<unsigned> counts(kBlocks * kLevels, 7);
      job.counts = counts.data();
      unsigned shared[kLevels];
      for (int block = 0; block < kBlocks; ++block) count_rows(job, block, HostBlock{}, shared);
      unsigned long long totals[kLevels];
      sum_counts(job, HostBlock{}, totals);
    });
  }

 private:
  template <class T>
  void resolve(T*& address) const {
    if (address == nullptr) return;
    uint8_t* real = device_.resolve(reinterpret_cast<const uint8_t*>(address));
    if (real == nullptr || real == reinterpret_cast<const uint8_t*>(address)) {
      throw std::logic_error("a kernel was given host memory");
    }
    address = reinterpret_cast<T*>(real);
  }

  void resolve(draw::Canvas& canvas) const {
    for (draw::Channel& channel : canvas.colours) resolve(channel.first);
    resolve(canvas.alpha.first);
  }

  SimulatedDevice& device_;
};

class Overlays : public ::testing::Test {
 protected:
  using Changes = std::vector<std::pair<std::string, Value>>;

  Overlays() {
    registry_.add_folder(Registry::family_folder());
    // Under other names, so that the real CUDA half is never loaded.
    for (Module& module : all_modules()) {
      module.schema.name.insert(0, "Test");
      module.schema.has_cuda = true;
      module.schema.create = [create = module.create](const StepSetup& setup) {
        return create(setup, cpu_backend());
      };
      registry_.add_cuda(module.schema.name,
                         [this, create = module.create](const StepSetup& setup) {
                           return create(setup, backend_);
                         });
      registry_.add(module.schema);
    }
  }

  /// The pixels that leave `steps`, which get `pictures`. `changes` are made live, to `it`.
  std::string run(const std::string& format, const std::string& steps, DeviceChoice device,
                  const std::string& other_chains = "", const Changes& changes = {}) {
    const std::string path = folder_ / "out.raw";
    Pipeline pipeline(
        parse_line_pipeline(pictures + " ! Convert device=cpu format=" + format + " ! " + steps +
                            " ! FileWriter path=" + path + other_chains),
        {.device = device, .threads = 3, .registry = &registry_, .accelerator = &device_});
    for (const auto& [name, value] : changes) pipeline.set("it", name, value);
    const RunReport report = pipeline.run();
    EXPECT_TRUE(report.succeeded()) << steps;
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  /// Of colour bars.
  std::string picture_file(int width, int height) {
    std::string path = folder_ / (std::to_string(width) + ".png");
    Pipeline(parse_line_pipeline(source(width, height, 1) + " ! FileWriter path=" + path),
             {.device = DeviceChoice::Cpu})
        .run();
    return path;
  }

  static std::string source(int width, int height, int frames) {
    return "TestSignalGenerator pattern=COLOR_BARS width=" + std::to_string(width) +
           " height=" + std::to_string(height) + " maxFrames=" + std::to_string(frames);
  }

  std::string pictures = source(301, 263, 3);

 private:
  testing::TempFolder folder_;
  SimulatedDevice device_{1};
  SimulatedBackend backend_{device_};
  Registry registry_;
};

TEST_F(Overlays, AreTheSameOnBothDevices) {
  const std::string steps =
      "TestDrawHistogram position=top-right"
      " ! TestDrawShapes shapes='rect -5,9,100,50; circle 290,250,30 #ff000080 filled'"
      " ! TestDrawText text=Quay position=center ! TestOverlay id=last position=bottom-right"
      " ! TestOverlay x=-3 y=231 opacity=0.6 path=" +
      picture_file(77, 45) +
      " ! TestHistogram bins=40 channel=green mask=" + picture_file(301, 263) +
      " ! TestDrawHistogram";
  const std::string second = "; " + source(33, 17, 1) + " ! @last.overlay";
  for (const char* format : {"gray", "bgra", "rgb48", "yuv420p", "p010", "uyvy"}) {
    const std::string on_cpu = run(format, steps, DeviceChoice::Cpu, second);
    EXPECT_TRUE(on_cpu != run(format, "TestDrawShapes", DeviceChoice::Cpu)) << format;
    EXPECT_TRUE(on_cpu == run(format, steps, DeviceChoice::Cuda, second)) << format;
  }
}

/// The CPU has vector code of its own, whose edges depend on each place and size being odd or even.
TEST_F(Overlays, BlendAnyTwoFormatsAlikeOnBothDevices) {
  const std::vector<std::string> formats{"gray",    "bgr",  "rgba", "yuv444p",
                                         "yuv420p", "nv12", "yuyv"};
  std::mt19937 random(1);
  const auto number = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  for (const std::string& under : formats) {
    for (const std::string& over : formats) {
      pictures = source(number(130, 160), number(20, 30), 1);
      const std::string steps = fmt::format(
          "TestOverlay id=o x={} y={} opacity={} ! TestDrawShapes shapes='rect {},{},{},{} "
          "#20c0ff90 filled' ! TestHistogram channel={} ! TestDrawHistogram size=0.5",
          number(-9, 60), number(-9, 15), number(1, 4) / 4.0, number(-9, 60), number(-9, 15),
          number(1, 150), number(1, 40), std::array{"luma", "red", "first"}[number(0, 2)]);
      // Turning it gives soft and transparent edges where the format has alpha.
      const std::string second = fmt::format(
          "; {} ! Convert device=cpu format={} ! Rotate device=cpu angle=5 background=transparent "
          "! @o.overlay",
          source(number(70, 150), number(1, 30), 1), over);
      EXPECT_TRUE(run(under, steps, DeviceChoice::Cpu, second) ==
                  run(under, steps, DeviceChoice::Cuda, second))
          << under << " ! " << steps << second;
    }
  }
}

TEST_F(Overlays, TakeLiveChanges) {
  const std::string mask = picture_file(301, 263);
  const std::tuple<std::string, std::string, Changes> cases[] = {
      {"TestTextOverlayXForm id=it text=old",
       "",
       {{"text", "new"},
        {"position", "LowerLeft"},
        {"fontSize", int64_t{9}},
        {"fontColor", "FF0000"},
        {"backgroundColor", "blue"},
        {"alpha", 0.5}}},
      {"TestCalcHistogramCV id=it",
       " ! TestHistogramOverlay",
       {{"bins", int64_t{20}}, {"maskImgPath", mask}}},
      {"TestDrawShapes id=it", "", {{"shapes", "circle 9,9,9"}}},
      {"TestOverlay id=it path=" + mask, "", {{"x", int64_t{7}}}}};
  for (const auto& [step, rest, changes] : cases) {
    std::string given = step.substr(0, step.find(" text="));
    for (const auto& [name, value] : changes) given += " " + name + "='" + to_string(value) + "'";
    const std::string changed = run("rgb", step + rest, DeviceChoice::Cuda, "", changes);
    EXPECT_TRUE(changed != run("rgb", step + rest, DeviceChoice::Cpu)) << step;
    EXPECT_TRUE(changed == run("rgb", given + rest, DeviceChoice::Cpu)) << step;
  }
  EXPECT_THROW(run("rgb", "TestHistogram id=it", DeviceChoice::Cpu, "", {{"mask", mask + "x"}}),
               Error);
}

#ifdef FRAMELANE_HAVE_CUDA
TEST(Kernels, Compile) {
  const std::string code = cuda::compile_kernel(program_source(), 90, cuda::Arithmetic::Exact);
  for (const char* name :
       {"overlay_list", "overlay_paint", "overlay_stamp", "overlay_count", "overlay_sum"}) {
    EXPECT_THAT(code, ::testing::HasSubstr(name));
  }
}
#endif

}  // namespace
}  // namespace framelane::overlay

/// Fontconfig's configuration holds offsets in place of pointers, which LeakSanitizer cannot
/// follow.
extern "C" const char* __lsan_default_suppressions() { return "leak:libfontconfig.so"; }
