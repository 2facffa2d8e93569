#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>
#include <thread>

#include "framelane/diagnostic.h"
#include "framelane/frame.h"

namespace framelane {
namespace {

constexpr size_t kSlab = size_t{64} << 10;
constexpr size_t kAlignment = MemoryPool::kAlignment;

/// Supplies slabs up to a limit, and knows which are out.
struct Supplier {
  size_t left = SIZE_MAX;
  std::map<const uint8_t*, size_t> slabs;

  MemoryPool pool() {
    const auto reserve = [this](size_t size) -> void* {
      if (size > left) return nullptr;
      left -= size;
      void* start = std::aligned_alloc(kAlignment, size);
      slabs[static_cast<uint8_t*>(start)] = size;
      return start;
    };
    const auto release = [this](void* start, size_t size) {
      EXPECT_EQ(slabs.extract(static_cast<uint8_t*>(start)).mapped(), size);
      left += size;
      std::free(start);
    };
    return MemoryPool({.first_slab = kSlab, .reserve = reserve, .release = release});
  }

  bool holds(const uint8_t* start, size_t size) const {
    return std::ranges::any_of(slabs, [&](const auto& slab) {
      return start >= slab.first && start + size <= slab.first + slab.second;
    });
  }
};

TEST(MemoryPool, BuffersNeverOverlapAndFreedOnesMergeIntoWholeSlabs) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Supplier supplier;
    MemoryPool pool = supplier.pool();
    std::vector<std::shared_ptr<Buffer>> live(40);
    for (int turn = 0; turn < 500; ++turn) {
      std::shared_ptr<Buffer>& slot = live[random() % live.size()];
      slot.reset();
      auto fresh = pool.allocate(random() % (size_t{1} << (random() % 18)));
      const uint8_t* start = fresh->data();
      ASSERT_EQ(reinterpret_cast<uintptr_t>(start) % kAlignment, 0U);
      ASSERT_TRUE(supplier.holds(start, fresh->size() + kAlignment));
      ASSERT_TRUE(std::ranges::all_of(live,
                                      [&](const auto& other) {
                                        return !other || (other->data() != start &&
                                                          (other->data() + other->size() <= start ||
                                                           start + fresh->size() <= other->data()));
                                      }))
          << "seed " << seed;
      slot = std::move(fresh);
    }
    live.clear();
    EXPECT_EQ(pool.usage().used_bytes, 0U);
    supplier.left = 0;
    for (const auto& [start, size] : std::map(supplier.slabs))
      live.push_back(pool.allocate(size - kAlignment));
    EXPECT_EQ(pool.usage().slabs_reserved, live.size());
  }
}

TEST(MemoryPool, ReusesMemoryForMixedSizesAndAcrossThreads) {
  Supplier supplier;
  MemoryPool pool = supplier.pool();
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (uint8_t mark = 0; mark < 4; ++mark) {
    threads.emplace_back([&pool, mark] {
      for (size_t size = 1; size < 4000; size += 7) {
        const auto buffer = pool.allocate(size);
        std::fill_n(buffer->data(), size, mark);
        EXPECT_EQ(std::count(buffer->data(), buffer->data() + size, mark), size);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(pool.usage().slabs_reserved, 1U);
  EXPECT_LE(pool.usage().peak_used_bytes, 4U * 4096);
}

TEST(MemoryPool, GivesIdleSlabsUpBeforeItFailsAndWorksOnAfterwards) {
  Supplier supplier{.left = 3 * kSlab};
  MemoryPool pool = supplier.pool();
  pool.allocate(1);
  const auto large = pool.allocate(3 * kSlab - 2 * kAlignment);
  EXPECT_EQ(pool.usage().reserved_bytes, 3 * kSlab - kAlignment);
  EXPECT_THAT([&] { pool.allocate(1); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("out of HOST memory")));
  EXPECT_THROW(pool.allocate(SIZE_MAX), Error);
  supplier.left = kSlab;
  EXPECT_EQ(pool.allocate(1)->size(), 1U);
}

TEST(MemoryPool, BuffersMayOutliveIt) {
  Supplier supplier;
  auto buffer = supplier.pool().allocate(10);
  EXPECT_EQ(supplier.slabs.size(), 1U);
  buffer.reset();
  EXPECT_TRUE(supplier.slabs.empty());
}

TEST(Payload, PlanesAreAlignedApartAndInsideTheBuffer) {
  std::mt19937 random(1);
  for (const PixelFormat pixels : all_pixel_formats().values()) {
    for (int turn = 0; turn < 20; ++turn) {
      const ImageFormat format{pixels, 1 + static_cast<int>(random() % 70),
                               1 + static_cast<int>(random() % 9)};
      const Payload payload = Payload::allocate(format, host_pool());
      const uint8_t* end = payload.buffer->data();
      for (int plane = 0; plane < info(pixels).plane_count; ++plane) {
        const Plane& rows = payload.planes[plane];
        EXPECT_GE(rows.data, end);
        EXPECT_EQ((reinterpret_cast<uintptr_t>(rows.data) | rows.stride) % 64, 0U);
        EXPECT_GE(rows.stride, format.row_bytes(plane));
        end = rows.row(format.plane_height(plane));
      }
      EXPECT_LE(end, payload.buffer->data() + payload.buffer->size());
    }
  }
}

TEST(Payload, WrapsPackedPlanesAndRoundsOddSizesUp) {
  const auto buffer = host_pool().allocate(27);
  const Payload payload = Payload::wrap(ImageFormat{PixelFormat::Yuv420p, 5, 3}, buffer);
  EXPECT_EQ(payload.planes[1].data, buffer->data() + 15);
  EXPECT_EQ(payload.planes[2].data, buffer->data() + 21);
  EXPECT_EQ(payload.planes[2].stride, 3);
  EXPECT_EQ(packed_bytes(ImageFormat{PixelFormat::P010, 5, 3}), 54U);
  EXPECT_EQ(packed_bytes(ImageFormat{PixelFormat::Yuyv, 5, 3}), 36U);
  EXPECT_THROW(Payload::wrap(ImageFormat{PixelFormat::Yuv420p, 6, 3}, buffer), Error);
  EXPECT_THROW((void)payload.bytes(), Error);
}

TEST(Payload, RefusesAbsurdSizes) {
  constexpr int64_t kHuge = int64_t{1} << 32;
  for (const Format& format : std::vector<Format>{
           ImageFormat{PixelFormat::Rgb, 0, 1}, ImageFormat{PixelFormat::Rgb, 1, kMaxImageSide + 1},
           TensorFormat{ElementType::U8, {kHuge, kHuge}}, TensorFormat{ElementType::U8, {-1, -1}},
           AudioFormat{ElementType::I16, 48'000, 2, size_t{1} << 62}}) {
    EXPECT_THROW(Payload::allocate(format, host_pool()), Error);
  }
}

TEST(Frame, HasASoleOwnerOnlyIfNeitherItNorItsBufferIsShared) {
  const Frame frame =
      make_frame({.payload = Payload::allocate(EncodedFormat{"jpeg", 8}, host_pool())});
  EXPECT_TRUE(is_sole_owner(frame));
  EXPECT_FALSE(is_sole_owner(Frame(frame)));
  EXPECT_FALSE(is_sole_owner(with_payload(frame, frame->payload)));
  auto constant = std::make_shared<Buffer>(Buffer::Description{.read_only = true}, nullptr);
  const Frame borrowed = make_frame({.payload = {.buffer = std::move(constant)}});
  EXPECT_FALSE(is_sole_owner(borrowed));
}

}  // namespace
}  // namespace framelane
