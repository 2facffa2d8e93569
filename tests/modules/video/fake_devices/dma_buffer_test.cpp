// This program is linked with the fake drivers, whose DMABUF mappings fault outside a
// DMA_BUF_IOCTL_SYNC bracket.

#include "core/dma_buffer.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

#include "framelane/transfer.h"
#include "support/recording_context.h"
#include "support/temp_folder.h"

namespace framelane {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Bytes = std::vector<uint8_t>;

class DmaBuffer : public ::testing::Test {
 protected:
  DmaBuffer() {
    std::ofstream(devices_ / "system.json") << "{}";
    setenv("FAKE_DEVICES", devices_.path().c_str(), 1);
  }

  testing::TempFolder devices_;
  testing::RecordingContext context_;
};

Bytes packed(const Payload& picture) {
  const ImageView image = picture.image();
  Bytes bytes;
  for (int plane = 0; plane < info(image.format.pixels).plane_count; ++plane) {
    for (int y = 0; y < image.format.plane_height(plane); ++y) {
      std::copy_n(image.planes[plane].row(y), image.format.row_bytes(plane),
                  std::back_inserter(bytes));
    }
  }
  return bytes;
}

Payload noise(const ImageFormat& format, std::mt19937& random) {
  Payload picture = Payload::allocate(format, host_pool());
  std::generate_n(picture.buffer->data(), picture.buffer->size(), std::ref(random));
  return picture;
}

/// As a module would send it that has only the descriptor.
Payload unmapped(const Payload& mapped) {
  const Buffer::Description description{.memory = MemoryType::DmaBuf,
                                        .size = mapped.buffer->size(),
                                        .descriptor = mapped.buffer->descriptor()};
  return Payload::wrap(mapped.format, std::make_shared<Buffer>(description, [mapped] {}));
}

ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

TEST_F(DmaBuffer, EveryLayoutAndSizeComesBackWhetherMappedOrNot) {
  std::mt19937 random(4);
  std::uniform_int_distribution side(1, 90);
  for (const PixelFormat pixels : all_pixel_formats().values()) {
    const Payload original = noise({pixels, side(random), side(random)}, random);
    const Payload shared = allocate_dma_payload(original.format);
    copy_content(original, random() % 2 == 0 ? shared : unmapped(shared));
    for (const Payload& view : {shared, unmapped(shared)}) {
      EXPECT_EQ(packed(copy_payload(view, MemoryType::Host, context_)), packed(original))
          << to_string(original.image().format);
    }
  }
}

TEST_F(DmaBuffer, TheFakeFaultsOutsideAnAccess) {
  const Payload shared = allocate_dma_payload(ImageFormat{PixelFormat::Gray, 8, 8});
  EXPECT_DEATH(packed(shared), "");
}

TEST_F(DmaBuffer, ThePoolKeepsFewDescriptorsHoweverManyWereInUse) {
  const ptrdiff_t before = open_descriptors();
  std::vector<Payload> held;
  for (size_t count = 1; count <= 300; ++count) {
    held.push_back(allocate_dma_payload(EncodedFormat{"", count * 1000}));
  }
  const ptrdiff_t in_use = open_descriptors() - before;
  held.clear();
  EXPECT_LT(open_descriptors() - before, in_use / 3);
}

TEST_F(DmaBuffer, WhatIsNoDmaBufOrTooSmallIsAnError) {
  const ImageFormat format{PixelFormat::Nv12, 64, 64};
  const auto copy_of = [&](int descriptor, size_t size) {
    Payload payload = unmapped(allocate_dma_payload(format));
    payload.buffer = std::make_shared<Buffer>(
        Buffer::Description{.memory = MemoryType::DmaBuf, .size = size, .descriptor = descriptor},
        nullptr);
    return [=, this] { copy_payload(payload, MemoryType::Host, context_); };
  };
  const int plain_file = memfd_create("plain", MFD_CLOEXEC);
  EXPECT_THAT(copy_of(-1, 8192), ThrowsMessage<Error>(HasSubstr("cannot be mapped")));
  EXPECT_THAT(copy_of(plain_file, 4096), ThrowsMessage<Error>(HasSubstr("too few")));
  EXPECT_THAT(copy_of(plain_file, 8192), ThrowsMessage<Error>(HasSubstr("cannot be synchronised")));
  close(plain_file);
}

TEST_F(DmaBuffer, IsNotCopiedToFromADevice) {
  const Payload on_device = Payload::wrap(
      EncodedFormat{},
      std::make_shared<Buffer>(Buffer::Description{.memory = MemoryType::CudaDevice}, nullptr));
  EXPECT_THAT([&] { copy_payload(on_device, MemoryType::DmaBuf, context_); },
              ThrowsMessage<Error>(HasSubstr("Cannot bridge CUDA_DEVICE → DMABUF directly.")));
}

}  // namespace
}  // namespace framelane
