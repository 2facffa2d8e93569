#include "modules/tensor/stages/cpu_blocks.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace framelane::tensor {
namespace {

using kernel::Arrangement;
using kernel::Coding;
using kernel::Element;
using kernel::Place;
using kernel::TensorView;

/// As many as keep both buffers in the nearest cache.
constexpr int kBlockElements = 4096;

template <bool kWrites>
void move_bytes(uint8_t* stored, uint8_t* held, size_t count) {
  std::memcpy(kWrites ? stored : held, kWrites ? held : stored, count);
}

/// Moves the `pixels` by `channels` elements from `place` on. `pitch` is a pixel's in the buffer.
template <size_t kBytes, bool kWrites>
void move_run(uint8_t* stored, const Place place, size_t pixels, size_t channels, uint8_t* held,
              size_t pitch) {
  if (place.channel_step == kBytes && (kBytes == 1 || place.byte_step == 1)) {
    if (place.pixel_step == pitch && channels * kBytes == pitch) {
      return move_bytes<kWrites>(stored, held, pixels * pitch);
    }
    for (size_t x = 0; x < pixels; ++x) {
      uint8_t* pixel = stored + x * place.pixel_step;
      if (channels == kernel::kChannelBlock) {  // A constant size needs no call.
        move_bytes<kWrites>(pixel, held + x * pitch, kernel::kChannelBlock * kBytes);
      } else {
        move_bytes<kWrites>(pixel, held + x * pitch, channels * kBytes);
      }
    }
  } else if (place.byte_step == 1) {
    for (size_t c = 0; c < channels; ++c) {
      for (size_t x = 0; x < pixels; ++x) {
        move_bytes<kWrites>(stored + c * place.channel_step + x * place.pixel_step,
                            held + c * kBytes + x * pitch, kBytes);
      }
    }
  } else {
    for (size_t x = 0; x < pixels; ++x, stored += place.pixel_step, held += pitch) {
      for (size_t c = 0; c < channels; ++c) {
        for (size_t byte = 0; byte < kBytes; ++byte) {
          move_bytes<kWrites>(stored + byte * place.byte_step + c, held + c * kBytes + byte, 1);
        }
      }
    }
  }
}

template <bool kWrites>
void move_block(const TensorView& view, const ElementBlock& block, uint8_t* buffer) {
  with_word(view.coding.element, [&](auto word) {
    constexpr size_t kBytes = sizeof word;
    const size_t pitch = block.channels * kBytes;
    const kernel::Origin& first = block.first;
    for (int c = 0, channels = 0; c < block.channels; c += channels) {
      for (int x = 0, pixels = 0; x < block.pixels; x += pixels) {
        const Place place = view.locate(first.z, first.y, first.x + x, first.c + c);
        channels = std::min(place.channels, block.channels - c);
        pixels = std::min(place.pixels, block.pixels - x);
        move_run<kBytes, kWrites>(view.data + place.offset, place, pixels, channels,
                                  buffer + x * pitch + c * kBytes, pitch);
      }
    }
  });
}

template <class From, class To, class Convert>
void convert_all(const void* from, void* to, int count, const Convert convert) {
  for (int i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, static_cast<const uint8_t*>(from) + i * sizeof value, sizeof value);
    const auto result = static_cast<To>(convert(value));
    std::memcpy(static_cast<uint8_t*>(to) + i * sizeof result, &result, sizeof result);
  }
}

/// Whether its integers, less the zero point, are exact in a float with room to round in.
bool is_narrow(const Coding& coding) {
  return coding.element <= Element::I16 && coding.zero_point > -(1 << 20) &&
         coding.zero_point < 1 << 20;
}

template <class Work>
void with_narrow_type(Element element, const Work& work) {
  if (element == Element::U8) return work(uint8_t{});
  if (element == Element::I8) return work(int8_t{});
  work(int16_t{});
}

// Between elements and fp32. The common types have loops that the compiler turns into vector code.

void decode_all(const Coding coding, const uint8_t* from, uint8_t* to, int count) {
  if (is_narrow(coding)) {
    return with_narrow_type(coding.element, [=](auto type) {
      convert_all<decltype(type), float>(from, to, count, [=](int level) {
        return static_cast<float>(level - coding.zero_point) / coding.scale;
      });
    });
  }
  if (coding.element == Element::F16) {
    return convert_all<uint16_t, float>(
        from, to, count, [](unsigned half) { return kernel::float_from_half(half); });
  }
  with_word(coding.element, [=](auto word) {
    convert_all<decltype(word), float>(from, to, count,
                                       [=](kernel::Bits bits) { return coding.decode(bits); });
  });
}

template <class Integer>
void quantise_to_nearest(const Coding coding, const uint8_t* from, uint8_t* to, int count) {
  constexpr float kRounder = 0x1.8p23F;  // A sum with this has no bits left for a fraction.
  const auto low = static_cast<float>(std::numeric_limits<Integer>::min() - coding.zero_point);
  const auto high = static_cast<float>(std::numeric_limits<Integer>::max() - coding.zero_point);
  convert_all<float, Integer>(from, to, count, [=](float value) {
    const float scaled = std::isnan(value) ? 0.0F : value * coding.scale;
    const float bounded = std::min(std::max(scaled, low), high);
    return static_cast<int>(bounded + kRounder - kRounder) + coding.zero_point;
  });
}

void encode_all(const Coding coding, const uint8_t* from, uint8_t* to, int count) {
  if (is_narrow(coding) && coding.rounding == kernel::Rounding::NearestEven) {
    return with_narrow_type(coding.element, [=](auto type) {
      quantise_to_nearest<decltype(type)>(coding, from, to, count);
    });
  }
  if (coding.element == Element::F16) {
    return convert_all<float, uint16_t>(from, to, count,
                                        [](float value) { return kernel::half_of(value); });
  }
  if (coding.element == Element::BF16) {
    return convert_all<float, uint16_t>(from, to, count,
                                        [](float value) { return kernel::bfloat_of(value); });
  }
  with_word(coding.element, [=](auto word) {
    convert_all<float, decltype(word)>(from, to, count,
                                       [=](float value) { return coding.encode(value); });
  });
}

/// Names a planar tensor's axes in the order of its memory, so that its rows move whole.
void follow_planes(TensorView& view) {
  view.arrangement = Arrangement::ChannelsLast;
  std::swap(view.depth, view.channels);
  std::swap(view.height, view.channels);
  std::swap(view.width, view.channels);
}

}  // namespace

void read_block(const TensorView& from, const ElementBlock& block, uint8_t* buffer) {
  move_block<false>(from, block, buffer);
}

void write_block(const TensorView& to, const ElementBlock& block, uint8_t* buffer) {
  move_block<true>(to, block, buffer);
}

void clear_padding(const TensorSpec& spec, uint8_t* content) {
  const size_t size = byte_size(spec);
  if (size != packed_bytes(TensorFormat{spec.element, spec.shape})) {
    std::memset(content + spec.offset, 0, size);
  }
}

void run_on_cpu(const Pass& pass, uint8_t* from, uint8_t* to) {
  kernel::PassHeader job = pass.header(from, to);
  job.clear_gap();
  if (job.element_count == 0) return;
  clear_padding(pass.output, to);
  if (job.from.arrangement == Arrangement::ChannelsFirst &&
      job.to.arrangement == Arrangement::ChannelsFirst) {
    follow_planes(job.from);
    follow_planes(job.to);
    job.origin = {job.origin.c, job.origin.z, job.origin.y, job.origin.x};
  }

  alignas(64) uint8_t buffers[2][kBlockElements * sizeof(kernel::Bits)];
  const auto carry = [&](const ElementBlock& block) {
    const kernel::Origin& at = block.first;
    const kernel::Origin source{job.origin.z + at.z, job.origin.y + at.y, job.origin.x + at.x,
                                job.origin.c + at.c};
    uint8_t* elements = buffers[0];
    uint8_t* spare = buffers[1];
    const int count = block.pixels * block.channels;
    read_block(job.from, {source, block.pixels, block.channels}, elements);
    for (const kernel::Recoding& recoding : pass.recodings) {
      if (recoding.from.element != Element::F32) {
        decode_all(recoding.from, elements, spare, count);
        std::swap(elements, spare);
      }
      if (recoding.to.element != Element::F32) {
        encode_all(recoding.to, elements, spare, count);
        std::swap(elements, spare);
      }
    }
    write_block(job.to, block, elements);
  };
  const int most_pixels = std::max(1, kBlockElements / job.to.channels.size);
  for (int row = 0; row < job.to.depth.size * job.to.height.size; ++row) {
    for (int x = 0, pixels = 0; x < job.to.width.size; x += pixels) {
      pixels = std::min(most_pixels, job.to.width.size - x);
      for (int c = 0, channels = 0; c < job.to.channels.size; c += channels) {
        channels = std::min(kBlockElements, job.to.channels.size - c);
        carry({{row / job.to.height.size, row % job.to.height.size, x, c}, pixels, channels});
      }
    }
  }
}

}  // namespace framelane::tensor
