#include "modules/tensor/infer/batch_parts.h"

#include <gtest/gtest.h>

namespace framelane::infer {
namespace {

TEST(BatchParts, RareSizesBecomePowersOfTwoAndTheLargestStaysWhole) {
  BatchParts parts(14);
  EXPECT_EQ(parts.cut(1), std::vector{1});
  EXPECT_EQ(parts.cut(8), std::vector{8});
  EXPECT_EQ(parts.cut(13), (std::vector{8, 4, 1}));
  EXPECT_EQ(parts.cut(14), std::vector{14});
}

TEST(BatchParts, ACommonSizeIsLeftWhole) {
  BatchParts parts(16);
  for (int use = 0; use < BatchParts::kCommon; ++use) ASSERT_EQ(parts.cut(3), (std::vector{2, 1}));
  EXPECT_EQ(parts.cut(3), std::vector{3});
  EXPECT_EQ(parts.cut(3), std::vector{3});
  EXPECT_EQ(parts.cut(5), (std::vector{4, 1}));
}

}  // namespace
}  // namespace framelane::infer
