// The rasteriser against sampled geometry, and the GPU's kernels, run on the host, against it.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "framelane/derivation.h"
#include "framelane/detections.h"
#include "modules/vision/draw/director.h"
#include "modules/vision/draw/kernel/job.h"
#include "modules/vision/draw/rasteriser.h"

#ifdef FRAMELANE_HAVE_CUDA
#include "cuda/kernel_compiler.h"
#include "modules/vision/draw/cuda/program.h"
#endif

namespace framelane::draw {
namespace {

using Random = std::mt19937;
using Bytes = std::vector<uint8_t>;

constexpr int kSide = 40;
constexpr Ink kWhite{{255, 255, 255}, kOpaque};

float between(Random& random, float low, float high) {
  return low + (high - low) * static_cast<float>(random() % 10'000) / 10'000;
}

Point point_near_picture(Random& random) {
  return {between(random, -8, kSide + 8), between(random, -8, kSide + 8)};
}

/// How far any pixel is from the share of 64 points in it that are `inside`, in levels.
int largest_error(const Primitive& primitive, const std::function<bool(double, double)>& inside) {
  Bytes pixels(kSide * kSide);
  paint(primitive, nullptr,
        canvas_of({{PixelFormat::Gray, kSide, kSide}, {{{pixels.data(), kSide}}}}));
  int largest = 0;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      int hits = 0;
      for (int row = 0; row < 8; ++row) {
        for (int column = 0; column < 8; ++column) {
          hits += inside(x + (column + 0.5) / 8, y + (row + 0.5) / 8) ? 1 : 0;
        }
      }
      largest = std::max(largest, std::abs(hits * 255 / 64 - pixels[y * kSide + x]));
    }
  }
  return largest;
}

TEST(Rasteriser, CoversWhatALineCovers) {
  Random random(1);
  for (int round = 0; round < 20; ++round) {
    const Point a = point_near_picture(random);
    const Point b = point_near_picture(random);
    const float width = between(random, 2, 9);
    const auto inside = [&](double x, double y) {
      const double dx = b.x - a.x;
      const double dy = b.y - a.y;
      const double t =
          std::clamp(((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy), 0.0, 1.0);
      return std::hypot(a.x + t * dx - x, a.y + t * dy - y) < width / 2;
    };
    EXPECT_LT(largest_error(make_line(a, b, width, kWhite), inside), 32) << round;
  }
}

TEST(Rasteriser, OutlinesOnWholePixelsAreSharp) {
  const Primitive side = make_rectangle({5.5F, -50}, {90, 90}, 3, 3, kWhite);
  EXPECT_EQ(largest_error(side, [](double x, double /*y*/) { return x > 4 && x < 7; }), 0);
}

struct HostBlock {
  template <class Work>
  bool any(const Work& work) const {
    bool result = false;
    for (int thread = 0; thread < kThreads; ++thread) result |= work(thread);
    return result;
  }
};

void paint_as_a_gpu_does(const Scene& scene, const Canvas& canvas) {
  std::vector<Primitive> list(static_cast<size_t>(scene.records.room) * scene.slots());
  const Job job{scene, canvas, list.data()};
  for (int thread = 0; thread < kListingBlocks * kThreads; ++thread) list_primitives(job, thread);
  bool touching[kThreads];
  // A batch's launch has as many blocks for each picture as the largest needs.
  for (int tile = 0; tile < tile_count(canvas) + 2; ++tile) {
    paint_tile(job, tile, HostBlock{}, touching);
  }
}

/// Of people; a few of the numbers are ones that no decoder sends.
FrameData random_records(Random& random, const ImageFormat& picture, bool are_tracks) {
  constexpr size_t kRoom = 7;
  constexpr float kOddities[] = {NAN, INFINITY, -1e30F, 2e6F, -5000};
  const auto layout = are_tracks ? track_layout(17) : detection_layout(17);
  const Payload payload = Payload::allocate(RecordsFormat{layout, kRoom, true}, host_pool());
  const Payload trails =
      Payload::allocate(TensorFormat{ElementType::U8, {kRoom, sizeof(kernel::Trail)}}, host_pool());
  const kernel::DetectionList list = detections_in(payload);
  const auto number = [&](float high) {
    return random() % 40 == 0 ? kOddities[random() % 5] : between(random, 0, high);
  };
  list.count() = 4 + random() % 5;
  for (size_t record = 0; record < kRoom; ++record) {
    const float x = number(picture.width);
    const float y = number(picture.height);
    const int class_id =
        random() % 9 == 0 ? static_cast<int>(random()) : static_cast<int>(random() % 4);
    list[record] = {x, y, x + number(150), y + number(150), number(1), class_id};
    for (int k = 0; k < 17; ++k) {
      list.keypoints(record)[k] = {number(picture.width), number(picture.height), number(1)};
    }
    if (!are_tracks) continue;
    list.tag(record).id = static_cast<int>(random() >> random() % 32);
    auto& trail = reinterpret_cast<kernel::Trail*>(trails.planes[0].data)[record];
    trail.count = static_cast<int>(random() % (kernel::Trail::kLength + 8)) - 2;
    for (auto& point : trail.points) point = {number(picture.width), number(picture.height)};
  }
  FrameData frame{.payload = payload};
  if (are_tracks) frame.attach({std::string(kTrailsAttachment), nullptr, trails});
  return frame;
}

StepSetup setup_with_everything() {
  StepSetup setup;
  for (const char* key : {"boxes", "keypoints", "skeleton"}) setup.properties.set(key, true);
  setup.properties.set("text", "full");
  setup.properties.set("trail", int64_t{kernel::Trail::kLength});
  setup.properties.set("thickness", int64_t{3});
  setup.properties.set("keypoint_threshold", 0.3);
  Contract contract;
  contract.notes.set("labels", "person\n\nгусь \xFF");
  setup.contract = std::make_shared<Contract>(contract);
  return setup;
}

/// The bytes between a picture's rows.
Bytes padding_of(const Payload& picture) {
  const ImageView image = picture.image();
  Bytes padding;
  for (int plane = 0; plane < info(image.format.pixels).plane_count; ++plane) {
    for (int y = 0; y < image.format.plane_height(plane); ++y) {
      const Plane& rows = image.planes[plane];
      padding.insert(padding.end(), rows.row(y) + image.format.row_bytes(plane), rows.row(y + 1));
    }
  }
  return padding;
}

class Painting : public ::testing::TestWithParam<bool> {};

INSTANTIATE_TEST_SUITE_P(Kernels, Painting, ::testing::Bool(), [](const auto& are_tracks) {
  return are_tracks.param ? "Tracks" : "Detections";
});

TEST_P(Painting, IsTheCpusInEveryFormat) {
  Random random(2);
  Director director(setup_with_everything());
  for (const PixelFormat pixels : all_pixel_formats().values()) {
    if (info(pixels).model == ColorModel::Bayer) continue;
    const ImageFormat format{pixels, 60 + static_cast<int>(random() % 50),
                             40 + static_cast<int>(random() % 50)};
    SCOPED_TRACE(to_string(format));
    const Payload picture = Payload::allocate(format, host_pool());
    const std::span<uint8_t> memory(picture.buffer->data(), picture.buffer->size());
    std::ranges::generate(memory, [&] { return static_cast<uint8_t>(random()); });
    const Bytes before(memory.begin(), memory.end());
    const Bytes padding = padding_of(picture);

    FrameData frame = random_records(random, format, GetParam());
    frame.attach({std::string(kPictureAttachment), nullptr, picture});
    Drawing drawing = director.plan(frame);
    if (drawing.atlas != nullptr) {
      drawing.scene.lettering = drawing.atlas->at(drawing.atlas->bytes.data());
    }
    paint(drawing.scene, canvas_of(picture.image()));
    const Bytes by_cpu(memory.begin(), memory.end());
    EXPECT_TRUE(by_cpu != before);
    EXPECT_TRUE(padding_of(picture) == padding);

    std::ranges::copy(before, memory.begin());
    paint_as_a_gpu_does(drawing.scene, canvas_of(picture.image()));
    EXPECT_TRUE(std::ranges::equal(memory, by_cpu));
  }
}

#ifdef FRAMELANE_HAVE_CUDA
TEST(Kernels, Compile) {
  const std::string code = cuda::compile_kernel(program_source(), 90, cuda::Arithmetic::Exact);
  EXPECT_THAT(code, ::testing::HasSubstr(kListKernel));
  EXPECT_THAT(code, ::testing::HasSubstr(kPaintKernel));
}
#endif

}  // namespace
}  // namespace framelane::draw

/// Fontconfig's configuration holds offsets in place of pointers, which LeakSanitizer cannot
/// follow.
extern "C" const char* __lsan_default_suppressions() { return "leak:libfontconfig.so"; }
