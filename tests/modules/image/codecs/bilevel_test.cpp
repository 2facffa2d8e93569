#include <gmock/gmock.h>

#include <utility>

#include "codec_support.h"
#include "framelane/document_page.h"

namespace framelane::testing {
namespace {

using namespace std::string_view_literals;

const File kBitmap = file_of("P4\n10 2\n\xA0\x40\x00\x80"sv);

std::string codec_of(const Outcome& encoded) {
  return std::get<EncodedFormat>(encoded.frame->payload.format).codec;
}

/// Black and white, as if it had been binarised from a file of `codec`.
Frame bilevel_from(const std::string& codec) {
  FrameData frame = *decode(kBitmap).frame;
  frame.attach(std::make_shared<const ImageMetadata>(
      ImageMetadata{.codec = codec, .stored_as = StoredAs::Bilevel}));
  return make_frame(std::move(frame));
}

TEST(Bilevel, BitsComeBackFromEveryFormatThatHasThem) {
  const Outcome given = decode(kBitmap);
  EXPECT_THAT(given.bytes(),
              ::testing::ElementsAre(0, 255, 0, 255, 255, 255, 255, 255, 255, 0,  //
                                     255, 255, 255, 255, 255, 255, 255, 255, 0, 255));
  EXPECT_EQ(encode(given.frame, "pnm").bytes(), kBitmap);
  for (const std::string codec : {"pnm", "png", "tiff"}) {
    const Outcome back = decode(encode(given.frame, codec).bytes());
    EXPECT_EQ(back.metadata().stored_as, StoredAs::Bilevel) << codec;
    EXPECT_EQ(back.bytes(), given.bytes()) << codec;
  }
}

TEST(Bilevel, AnyOtherLevelAnywhereKeepsEightBits) {
  const Outcome given = decode(kBitmap);
  for (int level = 1; level < 255; ++level) {
    uint8_t& pixel = given.frame->payload.image().planes[0].row(level % 2)[level / 2 % 10];
    const uint8_t before = std::exchange(pixel, level);
    ASSERT_EQ(decode(encode(given.frame, "pnm").bytes()).bytes(), given.bytes()) << level;
    pixel = before;
  }
}

TEST(Bilevel, TheSourceFormatIsNeverLossy) {
  EXPECT_EQ(codec_of(encode(bilevel_from("jpeg"), "source")), "png");
  EXPECT_EQ(codec_of(encode(bilevel_from("webp"), "source")), "png");
  EXPECT_EQ(codec_of(encode(bilevel_from("tiff"), "source")), "tiff");
}

TEST(Bilevel, APaletteOfGreysIsMarkedAsAPalette) {
  const Outcome back = decode(encode(ramp_image({PixelFormat::Gray, 5, 5}), "bmp").bytes());
  EXPECT_EQ(back.metadata().stored_as, StoredAs::Palette);
}

TEST(Container, OnlyPagesOfAPdfFollowItsRulesUnderSource) {
  const Settings source{{"container", std::string("source")}};
  FrameData page = *bilevel_from("png");
  EXPECT_EQ(codec_of(encode(make_frame(page), "source", source)), "png");
  page.attach(std::make_shared<const DocumentPage>(DocumentPage{.kind = DocumentKind::Pdf}));
  EXPECT_EQ(codec_of(encode(make_frame(page), "source", source)), "tiff");
}

}  // namespace
}  // namespace framelane::testing
