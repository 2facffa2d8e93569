#include "modules/video/av/nal_units.h"

#include <gtest/gtest.h>

#include <random>

namespace framelane::video {
namespace {

using Units = std::vector<std::vector<uint8_t>>;

Units split(const std::vector<uint8_t>& bytes, int prefix_size) {
  Units units;
  for (const Bytes unit : split_units(bytes, prefix_size))
    units.emplace_back(unit.begin(), unit.end());
  return units;
}

TEST(NalUnits, AreTheSameAfterStartCodesAndAfterLengths) {
  std::mt19937 random(4);
  for (int round = 0; round < 200; ++round) {
    Units units(random() % 5);
    std::vector<uint8_t> stream;
    for (std::vector<uint8_t>& unit : units) {
      unit.resize(1 + random() % 255);
      for (uint8_t& byte : unit) byte = 1 + random() % 3;
      stream.insert(stream.end(), 2 + random() % 3, 0);
      stream.push_back(1);
      stream.insert(stream.end(), unit.begin(), unit.end());
    }
    EXPECT_EQ(split(stream, 0), units);
    for (const int size : {1, 2, 4})
      EXPECT_EQ(split(with_length_prefixes(stream, size), size), units);
  }
}

TEST(NalUnits, EndWithAPacketThatIsCutOff) {
  EXPECT_EQ(split({0, 0, 0, 1, 7, 0, 9, 8}, 2), (Units{{7}, {8}}));
  EXPECT_EQ(split({0, 1, 7, 0, 9}, 2), (Units{{7}}));
  EXPECT_EQ(split({5, 0, 0, 1, 0, 0, 1, 7, 0, 0, 1}, 0), (Units{{7}}));
}

}  // namespace
}  // namespace framelane::video
