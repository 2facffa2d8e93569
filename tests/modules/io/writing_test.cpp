#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <set>

#include "core/output_file.h"
#include "framelane/detections.h"
#include "framelane/registry.h"
#include "modules/io/files.h"
#include "modules/io/path_template.h"
#include "modules/io/record_json.h"
#include "support/recording_context.h"
#include "support/temp_folder.h"

namespace framelane::io {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using testing::error_code_of;
using ::testing::IsEmpty;
using testing::read_file;
using testing::write_file;

FrameInfo from(const std::string& name, const std::string& folder = "") {
  return {.index = 7, .source = std::make_shared<Source>(Source{name, name, folder, "JPG"})};
}

std::string expand(std::string_view text, const FrameInfo& frame) {
  return PathTemplate(text).expand(frame, "png");
}

TEST(PathTemplate, FillsPlaceholders) {
  EXPECT_EQ(expand("/o/{dir}/{name}-{index}-{index:04}.{ext}", from("a", "x/y")),
            "/o/x/y/a-7-0007.png");
  EXPECT_EQ(expand("{dir}/{name}_{index:02}", {.index = 123}), "123_123");
}

TEST(PathTemplate, TakesEverythingElseAsText) {
  EXPECT_EQ(expand("{{name}}{x}{}{index:zz}{index:099}%s{ {{{name}}}{", from("a")),
            "{name}{x}{}{index:zz}{index:099}%s{ {a}{");
  EXPECT_FALSE(PathTemplate("{{name}}{x}.raw").has_placeholder());
  EXPECT_EQ(expand("{name}.jpg", from("{index}{{%d")), "{index}{{%d.jpg");
}

TEST(PathTemplate, AnEmptyFolderLeavesNoSlash) {
  EXPECT_EQ(expand("{dir}/{dir}//{name}", from("a")), "a");
  EXPECT_EQ(expand("out/{dir}/{name}", from("a")), "out/a");
  EXPECT_EQ(expand("out{dir}/{name}", from("a")), "out/a");
}

Frame frame_of(FrameInfo info, Format format, const void* content) {
  Payload payload = Payload::allocate(std::move(format), host_pool());
  std::copy_n(static_cast<const uint8_t*>(content), payload.bytes().size(), payload.bytes().data());
  return make_frame({.info = std::move(info), .payload = std::move(payload)});
}

Frame encoded(FrameInfo info, const std::string& bytes) {
  return frame_of(std::move(info), EncodedFormat{.size = bytes.size()}, bytes.data());
}

TEST(RecordJson, WritesEveryElementTypeAndKeepsTextAsText) {
  struct Record {
    double real;
    int64_t big;
    float box[2];
    uint16_t half[3];
    uint16_t brain;
    int8_t small;
  };
  const auto layout = std::make_shared<RecordLayout>(
      RecordLayout{"things",
                   sizeof(Record),
                   {{"re\"al", ElementType::F64, offsetof(Record, real)},
                    {"big", ElementType::I64, offsetof(Record, big)},
                    {"box", ElementType::F32, offsetof(Record, box), 2},
                    {"half", ElementType::F16, offsetof(Record, half), 3},
                    {"brain", ElementType::BF16, offsetof(Record, brain)},
                    {"small", ElementType::I8, offsetof(Record, small)}}});
  const Record records[]{{0.1, 9007199254740993, {0.1F, NAN}, {0xC100, 0x0200, 0x7C00}, 0x3FC0, -3},
                         {INFINITY, -1, {1, 2}, {0x3C00, 0, 0x7BFF}, 0, 4}};
  EXPECT_EQ(records_to_json_line(*frame_of(from("a\n\xFF"), RecordsFormat{layout, 2}, records)),
            R"({"frame":7,"source":"a\n�","things":[{"re\"al":0.1,"big":9007199254740993,)"
            R"("box":[0.1,null],"half":[-2.5,3.0517578e-05,null],"brain":1.5,"small":-3},)"
            R"({"re\"al":null,"big":-1,"box":[1,2],"half":[1,0,65504],"brain":0,"small":4}]})"
            "\n");
  const Frame none = frame_of({}, RecordsFormat{layout, 0}, records);
  EXPECT_EQ(records_to_json_line(*none), "{\"frame\":0,\"source\":null,\"things\":[]}\n");
  layout->fields[0].count = 100;
  EXPECT_EQ(error_code_of([&] { records_to_json_line(*none); }), "E616");
}

TEST(RecordJson, WritesOnlyTheRecordsThatTheHeaderCountsAndArraysInRows) {
  struct Content {
    uint32_t header[4];
    kernel::Detection detection;
    kernel::Keypoint keypoints[2];
    float unused[12];
  } content{{1}, {1, 2, 3, 4, 0.5F, 7}, {{5, 6, 1}, {7, 8, 0}}};
  const auto line = [&](int keypoint_count) {
    return records_to_json_line(
        *frame_of({}, RecordsFormat{detection_layout(keypoint_count), 2, true}, &content));
  };
  EXPECT_EQ(line(2), R"({"frame":0,"source":null,"detections":[{"box":[1,2,3,4],"score":0.5,)"
                     R"("class":7,"keypoints":[[5,6,1],[7,8,0]]}]})"
                     "\n");
  EXPECT_THAT(line(0), ::testing::HasSubstr(R"("keypoints":[]}]})"));
  content.header[0] = 3;
  EXPECT_EQ(error_code_of([&] { line(2); }), "E903");
}

class Writing : public ::testing::Test {
 protected:
  Properties properties_for(const std::string& path, Properties given = {}) const {
    given.set("path", path == "-" ? path : (folder / path).string());
    return schema.complete(given);
  }

  Pin input_for(const std::string& path, const Properties& given = {}) const {
    Pins pins = schema.pins;
    schema.configure(properties_for(path, given), pins);
    return pins.inputs[0];
  }

  Stages writer(const std::string& path, const Properties& given = {}) const {
    return schema.create({.properties = properties_for(path, given)});
  }

  /// Returns the code of the error, if there is one.
  static std::string send(const Stages& stages, const Frame& frame) {
    testing::RecordingContext context;
    return error_code_of([&] {
      for (const auto& stage : stages) stage->process(frame, context);
    });
  }

  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
      names.insert(entry.path().lexically_relative(folder.path()));
    }
    return names;
  }

  const ModuleSchema& schema = *Registry::shared().find("FileWriter");
  testing::TempFolder folder;
};

TEST_F(Writing, TheExtensionSetsThePinAndNoFolderIsMade) {
  const std::vector<std::pair<std::string, std::string>> codecs{
      {"o/a.JPG", "jpeg"}, {"a.jpeg", "jpeg"},     {"a.tif", "tiff"}, {"a.pgm", "pgm"},
      {"a.bin", ""},       {"a.{ext}", "source"},  {"-", "source"},   {"new/", "source"},
      {".", "source"},     {"/dev/null", "source"}};
  for (const auto& [path, codec] : codecs) {
    EXPECT_EQ(input_for(path).codec, codec) << path;
    EXPECT_EQ(input_for(path).kinds, KindSet{FrameKind::Encoded}) << path;
  }
  EXPECT_EQ(input_for("a.jsonl").kinds, KindSet{FrameKind::Records});
  EXPECT_TRUE(input_for("a.raw").kinds.contains(FrameKind::Tensor));
  EXPECT_EQ(error_code_of([&] { input_for("a.gif"); }), "E610");
  EXPECT_EQ(error_code_of([&] { input_for("a.jpg/{name}"); }), "E610");
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Writing, FormatOverridesTheExtensionAndNamesFilesInAFolder) {
  Properties given;
  given.set("format", std::string("JPG"));
  given.set("quality", int64_t{50});
  const Pin pin = input_for("a.png", given);
  EXPECT_EQ(pin.codec, "jpeg");
  EXPECT_THAT(pin.codec_properties.values(), ElementsAre(::testing::Key("quality")));
  EXPECT_EQ(send(writer("", given), encoded(from("a"), "1")), "");
  EXPECT_EQ(send(writer(""), encoded(from("b"), "2")), "");
  EXPECT_EQ(send(writer(""), encoded({.index = 3}, "\x89PNG")), "");
  EXPECT_THAT(files(), ElementsAre("3.png", "a.jpg", "b.JPG"));
}

TEST_F(Writing, WritersOfOneRunNeverShareANameButALaterRunMay) {
  const Stages first = writer("{name}.bin");
  const Stages second = writer("./x/../a.bin");
  EXPECT_EQ(send(first, encoded(from("a"), "1")), "");
  EXPECT_EQ(send(first, encoded(from("a"), "2")), "E611");
  EXPECT_EQ(send(second, encoded(from("a"), "3")), "E611");
  EXPECT_EQ(read_file(folder / "a.bin"), "1");
  EXPECT_EQ(send(writer("a.bin"), encoded(from("a"), "4")), "");
  EXPECT_EQ(read_file(folder / "a.bin"), "4");
}

TEST_F(Writing, GatheredPlanesArePackedAndAppearOnlyAtTheFinish) {
  const Payload picture = Payload::allocate(ImageFormat{PixelFormat::Nv12, 3, 2}, host_pool());
  std::memcpy(picture.planes[0].row(0), "abc", 3);
  std::memcpy(picture.planes[0].row(1), "def", 3);
  std::memcpy(picture.planes[1].row(0), "uvUV", 4);
  const Frame frame = make_frame({.payload = picture});

  EXPECT_EQ(send(writer("aborted.raw"), frame), "");
  const Stages stages = writer("all.raw");
  EXPECT_EQ(send(stages, frame), "");
  EXPECT_EQ(send(stages, frame_of({}, TensorFormat{ElementType::U8, {2}}, "12")), "");
  EXPECT_FALSE(fs::exists(folder / "all.raw"));
  testing::RecordingContext context;
  stages.back()->finish(context);
  EXPECT_EQ(read_file(folder / "all.raw"), "abcdefuvUV12");
  EXPECT_THAT(files(), ElementsAre("all.raw"));
}

TEST_F(Writing, ReplacingKeepsLinksAndPermissions) {
  write_file(folder / "real", "old");
  fs::permissions(folder / "real", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", folder / "link");
  const auto file = OutputFile::open(folder / "link", {});
  file->write("new");
  EXPECT_EQ(read_file(folder / "real"), "old");
  file->commit();
  EXPECT_EQ(read_file(folder / "real"), "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(fs::status(folder / "real").permissions() & fs::perms::others_read, fs::perms::none);
  EXPECT_THAT(files(), ElementsAre("link", "real"));
}

TEST_F(Writing, AFileThatAppearsMeanwhileIsNotReplacedUnlessAsked) {
  auto file = OutputFile::open(folder / "a", {.exists = IfExists::Fail});
  file->write("ours");
  write_file(folder / "a", "theirs");
  EXPECT_EQ(error_code_of([&] { file->commit(); }), "E612");
  file.reset();
  EXPECT_EQ(read_file(folder / "a"), "theirs");
  EXPECT_THAT(files(), ElementsAre("a"));
}

}  // namespace
}  // namespace framelane::io
