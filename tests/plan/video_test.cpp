#include <gmock/gmock.h>

#include "plan/made_up_modules.h"

namespace framelane::testing {
namespace {

TEST(Video, IsDecodedOnlyWhereItCannotPassAsItIs) {
  const char* transcoded = "clip _decode_clip_film _encode_clip_film film";
  const std::pair<const char*, const char*> cases[] = {
      {"Clip ! Film", "clip film"},
      {"Clip codec=hevc ! Film", "clip film"},
      {"Clip codec='' ! Film", "clip film"},
      {"Clip ! Count", "clip count"},
      {"Clip ! Unreel ! Show", "clip unreel show"},
      {"Clip codec=vp9 ! Film", transcoded},
      {"Clip ! Film quality=5", transcoded},
      {"Clip every=2 ! Film", transcoded},
      {"Clip every=2 ! Count", "clip _decode_clip_count count"},
      {"Clip ! Show", "clip _decode_clip_show show"},
      {"Clip ! Reel format=hevc ! Film", "clip _decode_clip_reel reel film"},
      {"Files ! Film", "files _decode_files_film _encode_files_film film"},
  };
  for (const auto& [line, expected] : cases) {
    EXPECT_EQ(outline(plan_line(line, kOnCpu)), expected) << line;
  }
}

TEST(Video, SettingsOverrideAWritersDefaults) {
  const auto quality = [](std::string_view line) {
    return step(plan_line(line), "_encode_camera_film").modules[0].properties.integer("quality");
  };
  EXPECT_EQ(quality("Camera ! Film"), 7);
  EXPECT_EQ(quality("Camera ! Film quality=5"), 5);
}

TEST(Video, BecomesPicturesThroughItsOwnDecoder) {
  const Plan plan = plan_line("Clip ! Save", kOnCpu);
  EXPECT_EQ(step(plan, "_decode_clip_save").type, "Unreel");
  EXPECT_EQ(step(plan, "_encode_clip_save").type, "Pack");
}

TEST(Video, AndPicturesDoNotTakeEachOthersDecoders) {
  EXPECT_EQ(codes(plan_line("Clip ! Unpack ! Show")), "E304");
  EXPECT_EQ(codes(plan_line("Files ! Unreel ! Show")), "E304");
  EXPECT_EQ(codes(plan_line("Camera ! Reel format=vp9 ! Film")), "E304");
}

}  // namespace
}  // namespace framelane::testing
