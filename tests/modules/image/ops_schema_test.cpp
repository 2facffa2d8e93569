// What the operations say about a format before any pixel moves.
#include "modules/image/ops_support.h"

namespace framelane::testing {
namespace {

using enum PixelFormat;

constexpr ImageFormat kPhoto{Rgb, 1920, 1080};

/// The output format, or the code of the error.
std::string outcome(const std::string& line, const ImageFormat& input = kPhoto) {
  try {
    return to_string(operation(line)->output_format(input));
  } catch (const Error& error) {
    EXPECT_FALSE(error.diagnostic().fix.empty()) << line;
    return error.diagnostic().code;
  }
}

TEST(ImageOperations, WorkOutTheOutputFormat) {
  const std::pair<const char*, const char*> cases[] = {
      {"Resize width=100", "100x56 rgb"},
      {"Resize height=100", "178x100 rgb"},
      {"Resize width=640 height=640", "640x640 rgb"},
      {"Resize width=640 height=640 mode=fit", "640x360 rgb"},
      {"Resize width=1000000 height=90 mode=fit", "160x90 rgb"},
      {"Resize width=640 height=640 mode=letterbox", "640x640 rgb"},
      {"Crop x=1900 y=80 width=100", "20x1000 rgb"},
      {"Crop x=-10 width=30 height=5", "20x5 rgb"},
      {"Rotate angle=-90", "1080x1920 rgb"},
      {"Rotate angle=90 expand=false", "1920x1080 rgb"},
      {"Rotate angle=45", "2122x2122 rgb"},
      {"Affine scale=2 width=10", "10x1080 rgb"},
      {"Convert format=I420", "1920x1080 yuv420p"},
      {"Convert accept=gray,bgr", "1920x1080 bgr"}};
  for (const auto& [line, expected] : cases) EXPECT_EQ(outcome(line), expected) << line;
  EXPECT_EQ(outcome("Resize width=2", {Gray, 1000, 1}), "2x1 gray");
}

TEST(ImageOperations, RefuseBadProperties) {
  const std::pair<const char*, const char*> cases[] = {
      {"Resize", "E205"},
      {"Resize width=0", "E202"},
      {"Resize width=100000", "E720"},
      {"Resize height=1000000", "E720"},
      {"Resize width=40000 height=40000", "E720"},
      {"Resize width=5 background=1,2", "E201"},
      {"Resize width=5 background=1,2,256", "E201"},
      {"Resize width=5 background=#12345", "E201"},
      {"Rotate angle=90 background=blurple", "E201"},
      {"Rotate", "E205"},
      {"Crop x=1920", "E721"},
      {"Crop y=-5 height=5", "E721"},
      {"Blur size=4", "E202"},
      {"Blur size=1003", "E202"},
      {"Blur sigma=200", "E202"},
      {"Affine matrix=1,2,3", "E201"},
      {"Affine matrix=1,2,0,2,4,0", "E722"},
      {"Affine matrix=1e300,0,0,0,1e300,0", "E722"},
      {"Affine scale=0", "E722"},
      {"Affine scale=1e-9", "E723"},
      {"Affine translate_x=1e30", "E723"},
      {"Affine matrix=1,0,0,0,1,0 angle=3", "E206"},
      {"Convert", "E205"},
      {"Convert format=rgb accept=rgb", "E206"},
      {"Convert accept=rgb,cmyk", "E203"}};
  for (const auto& [line, code] : cases) EXPECT_EQ(outcome(line), code) << line;
}

TEST(ImageOperations, KnowWhenTheyChangeNothing) {
  for (const char* line :
       {"Resize width=1920", "Crop", "Crop width=5000", "Rotate angle=720", "Affine", "Blur size=1",
        "Adjust", "Adjust hue=360", "Convert accept=gray,rgb"}) {
    EXPECT_TRUE(operation(line)->is_identity(kPhoto)) << line;
  }
  for (const char* line : {"Resize width=1919", "Crop x=1", "Rotate angle=180", "Affine angle=1",
                           "Flip", "Blur", "Adjust brightness=1", "Convert format=bgr"}) {
    EXPECT_FALSE(operation(line)->is_identity(kPhoto)) << line;
  }
  EXPECT_TRUE(operation("Adjust saturation=2")->is_identity({Gray, 4, 4}));
  EXPECT_FALSE(operation("Convert format=nv12 range=limited")->is_identity({Nv12, 4, 4}));
}

TEST(Resize, ToleratesOnlyReductionsThatDoNotShow) {
  const std::pair<const char*, int> cases[] = {
      {"Resize width=960", 2},
      {"Resize width=480", 4},
      {"Resize width=240", 8},
      {"Resize width=100", 8},
      {"Resize width=400", 2},
      {"Resize width=640", 1},
      {"Resize width=960 height=1080", 1},
      {"Resize width=960 interpolation=cubic", 1},
      {"Resize width=480 interpolation=cubic", 2},
      {"Resize width=100 interpolation=nearest", 1},
      {"Resize width=100 interpolation=linear antialias=false", 1},
      {"Resize width=480 height=480 mode=letterbox", 4}};
  for (const auto& [line, factor] : cases) {
    EXPECT_EQ(operation(line)->tolerated_reduction(kPhoto), factor) << line;
  }
  EXPECT_EQ(operation("Resize width=100")->tolerated_reduction({Rgb, 1920, 1082}), 2);
  EXPECT_EQ(operation("Resize width=100")->tolerated_reduction({Rgb, 1921, 1080}), 1);
}

TEST(Convert, NarrowsItsOutputPin) {
  const ModuleSchema& schema = *Registry::shared().find(Role::Converter);
  Properties given;
  given.set("accept", "rgb, gray");
  Pins pins = schema.pins;
  schema.configure(schema.complete(given), pins);
  EXPECT_EQ(pins.outputs[0].formats, (PixelFormatSet{Rgb, Gray}));
}

}  // namespace
}  // namespace framelane::testing
