// Frames that go to the GPU and come back.

#include <algorithm>

#include "cuda/rig.h"
#include "fuse/pictures.h"

namespace framelane::testing {
namespace {

using Transfers = GpuTest;

Outcome round_trip(const std::vector<Payload>& payloads) {
  return run_between(
      "CudaMemCopy kind=HostToDevice ! CudaMemCopy kind=DeviceToDevice ! "
      "CudaMemCopy kind=DeviceToHost",
      device_options(), {{payloads}});
}

TEST_F(Transfers, KeepImagesOfEveryFormat) {
  Random random(1);
  std::vector<Payload> pictures;
  for (const PixelFormat pixels : all_pixel_formats().values()) {
    for (const int width : {1, 64, 333}) pictures.push_back(noise({pixels, width, 37}, random));
  }
  const Outcome back = round_trip(pictures);
  for (size_t i = 0; i < pictures.size(); ++i) {
    EXPECT_EQ(largest_difference(back.image(i), pictures[i].image()), 0)
        << to_string(pictures[i].image().format);
  }
  for (const Counter counter :
       {Counter::RawUploads, Counter::DeviceCopies, Counter::RawDownloads}) {
    EXPECT_EQ(back.report.totals[counter], on_gpu() ? pictures.size() : 0) << to_string(counter);
  }
}

TEST_F(Transfers, KeepEveryOtherKindOfFrame) {
  const auto layout =
      std::make_shared<const RecordLayout>(RecordLayout{"points", 8, {{.name = "xy", .count = 2}}});
  const Format formats[] = {EncodedFormat{"", 100'003},
                            EncodedFormat{"", 0},
                            TensorFormat{ElementType::F16, {3, 17, 5}},
                            AudioFormat{ElementType::I16, 48'000, 2, 1001},
                            RecordsFormat{layout, 7},
                            RecordsFormat{layout, 0}};
  Random random(2);
  for (const Format& format : formats) {
    SCOPED_TRACE(to_string(kind_of(format)));
    const Payload sent = Payload::allocate(format, host_pool());
    for (uint8_t& byte : sent.bytes()) byte = static_cast<uint8_t>(random());
    const Outcome back = round_trip({sent});
    EXPECT_EQ(back.frames[0]->payload.kind(), sent.kind());
    EXPECT_TRUE(std::ranges::equal(back.frames[0]->payload.bytes(), sent.bytes()));
    Counter counter = Counter::RawDownloadBytes;
    if (sent.kind() == FrameKind::Encoded) counter = Counter::EncodedDownloadBytes;
    if (sent.kind() == FrameKind::Records) counter = Counter::RecordDownloadBytes;
    EXPECT_EQ(back.report.totals[counter], on_gpu() ? sent.bytes().size() : 0);
  }
  EXPECT_EQ(round_trip({Payload{}}).frames[0]->payload.kind(), FrameKind::Empty);
}

}  // namespace
}  // namespace framelane::testing
