#include <gmock/gmock.h>
#include <sys/stat.h>

#include <algorithm>
#include <random>

#include "framelane/registry.h"
#include "modules/io/files.h"
#include "modules/io/find_files.h"
#include "modules/io/image_header.h"
#include "modules/io/paths.h"
#include "modules/io/posix_file.h"
#include "support/recording_context.h"
#include "support/temp_folder.h"

namespace framelane::io {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::ElementsAre;
using testing::error_code_of;
using testing::write_file;

// Headers of pictures of 300 by 200 pixels.
const std::string kJpeg = "\xFF\xD8\xFF\xE1\0\x06\xFF\xC0\0\0\xFF\xFF\xC2\0\x11\x08\0\xC8\x01\x2C"s;
const std::string kPng = "\x89PNG\r\n\x1A\n\0\0\0\rIHDR\0\0\x01\x2C\0\0\0\xC8"s;
const std::string kTopDownBmp = "BM012345678901\x28\0\0\0\x2C\x01\0\0\x38\xFF\xFF\xFF"s;
const std::string kPnm = "P6\n# 1 2\n300 200\n255\n";
const std::string kLossyWebp = "RIFF....WEBPVP8 .......\x9D\x01\x2A\x2C\x01\xC8\0"s;
const std::string kLosslessWebp = "RIFF....WEBPVP8L..../\x2B\xC1\x31\0....."s;
const std::string kExtendedWebp = "RIFF....WEBPVP8X........\x2B\x01\0\xC7\0\0"s;

TEST(NaturalOrder, IsTheOrderThatPeopleExpect) {
  const std::vector<std::string> sorted{"2.jpg",
                                        "10.jpg",
                                        "99999999999999999999998",
                                        "99999999999999999999999",
                                        "a/z.jpg",
                                        "a.jpg",
                                        "a-1.jpg",
                                        "a01.jpg",
                                        "a1.jpg",
                                        "a2.jpg",
                                        "A10.jpg",
                                        "b.jpg",
                                        "é.jpg"};
  std::vector<std::string> names(sorted.rbegin(), sorted.rend());
  std::sort(names.begin(), names.end(), natural_less);
  EXPECT_EQ(names, sorted);
}

TEST(NaturalOrder, IsATotalOrder) {
  std::mt19937 random(1);
  std::vector<std::string> names(400);
  for (std::string& name : names) {
    for (size_t length = random() % 6; length > 0; --length) name += "0019aA/.-\xE9"[random() % 10];
  }
  std::stable_sort(names.begin(), names.end(), natural_less);
  for (size_t i = 0; i < names.size(); ++i) {
    for (size_t j = i; j < names.size(); ++j) {
      ASSERT_EQ(natural_less(names[i], names[j]), names[i] != names[j]);
      ASSERT_FALSE(natural_less(names[j], names[i]));
    }
  }
}

TEST(ImageHeader, GivesCodecAndSizeAndSurvivesEveryTruncation) {
  const std::vector<std::pair<std::string, std::string>> samples{
      {"jpeg", kJpeg},      {"png", kPng},           {"bmp", kTopDownBmp},   {"pnm", kPnm},
      {"webp", kLossyWebp}, {"webp", kLosslessWebp}, {"webp", kExtendedWebp}};
  for (const auto& [codec, bytes] : samples) {
    const ImageHeader header = sniff_image(bytes);
    EXPECT_EQ(std::tuple(header.codec, header.width, header.height), std::tuple(codec, 300, 200));
    for (size_t length = 0; length < bytes.size(); ++length) {
      const std::vector<char> cut(bytes.data(), bytes.data() + length);
      EXPECT_THAT(sniff_image({cut.data(), length}).width, ::testing::AnyOf(0, 300)) << codec;
    }
  }
}

TEST(ImageHeader, TextAndVideoAreNoImages) {
  for (const char* text : {"BMW service notes, 2019 to 2024", "P1 is the first priority", "",
                           "....ftypisom", "RIFF....WAVE"}) {
    EXPECT_EQ(sniff_image(text).codec, "") << text;
  }
}

TEST(FileList, KeepsManyNamesAndIdentities) {
  FileList files("root/");
  for (uint64_t number = 20000; number-- > 0;) {
    files.add("sub/photo " + std::to_string(number) + ".jpg");
    files.add_identity({1, number});
  }
  files.sort_naturally();
  for (uint64_t number = 0; number < 20000; ++number) {
    ASSERT_EQ(files.path(number), "root/sub/photo " + std::to_string(number) + ".jpg");
    ASSERT_TRUE(files.contains({1, number}));
    ASSERT_FALSE(files.contains({2, number}));
  }
}

class Listing : public ::testing::Test {
 protected:
  void make(std::initializer_list<const char*> names) const {
    for (const char* name : names) write_file(folder / name);
  }

  std::vector<std::string> list(const std::string& path, bool recursive = false) {
    files = find_files(folder / path, recursive);
    std::vector<std::string> names(files->size());
    for (size_t i = 0; i < names.size(); ++i) {
      names[i] = files->path(i).substr(folder.path().string().size() + 1);
    }
    return names;
  }

  testing::TempFolder folder;
  std::shared_ptr<FileList> files;
};

TEST_F(Listing, TakesImagesByExtensionOrContentAndCountsTheRest) {
  make({"10.JPG", "9.heic", "Thumbs.db", ".DS_Store", "._9.jpg", "notes.txt", "sub/a.jpg"});
  write_file(folder / "scan", kPng);
  write_file(folder / "empty.jpg", "");
  fs::create_symlink("nowhere", folder / "lost.png");
  ASSERT_EQ(mkfifo((folder / "pipe.jpg").c_str(), 0600), 0);
  EXPECT_THAT(list(""), ElementsAre("9.heic", "10.JPG", "empty.jpg", "lost.png", "scan"));
  EXPECT_EQ(files->describe_passed_over(), "._9.jpg, .DS_Store, notes.txt and 3 more");
}

TEST_F(Listing, RecursesWithoutFollowingLoopsOrHiddenFolders) {
  make({"b.jpg", "a/x/1.jpg", "a/2.tar.png", ".cache/3.jpg"});
  fs::create_directory_symlink("..", folder / "a/up");
  EXPECT_THAT(list("", true), ElementsAre("a/2.tar.png", "a/x/1.jpg", "b.jpg"));
  EXPECT_EQ(files->passed_over(), 2);
  const Source source = files->source(0);
  EXPECT_EQ(source.folder + '|' + source.name + '|' + source.extension, "a|2.tar|png");
}

TEST_F(Listing, MatchesGlobs) {
  make({"in/1.jpg", "in/2.png", "in/a/3.jpg", "in/a/b/4.jpg", "in/c/b/5.jpg"});
  EXPECT_THAT(list("in/*.jpg"), ElementsAre("in/1.jpg"));
  EXPECT_EQ(files->passed_over(), 0);
  EXPECT_THAT(list("in/[2-9].???"), ElementsAre("in/2.png"));
  EXPECT_THAT(list("in/*/"), ElementsAre("in/a/3.jpg"));
  EXPECT_THAT(list("in/*/b/*"), ElementsAre("in/a/b/4.jpg", "in/c/b/5.jpg"));
  EXPECT_EQ(files->source(1).folder, "c/b");
  EXPECT_THAT(list("in/**/**/*.jpg"),
              ElementsAre("in/1.jpg", "in/a/3.jpg", "in/a/b/4.jpg", "in/c/b/5.jpg"));
  EXPECT_EQ(list("in/**").size(), 5);
}

TEST_F(Listing, TakesExistingNamesLiterally) {
  make({"a[1].jpg", "a1.jpg", "trip [2020]/b.jpg", "notes.txt"});
  EXPECT_THAT(list("a[1].jpg"), ElementsAre("a[1].jpg"));
  EXPECT_THAT(list("trip [2020]/*.jpg"), ElementsAre("trip [2020]/b.jpg"));
  EXPECT_THAT(list("notes.txt"), ElementsAre("notes.txt"));
}

TEST_F(Listing, RefusesWhenThereIsNothingToRead) {
  make({"notes.txt"});
  EXPECT_EQ(error_code_of([&] { list("missing.jpg"); }), "E600");
  EXPECT_EQ(error_code_of([&] { list("missing/*.jpg"); }), "E600");
  EXPECT_EQ(error_code_of([&] { find_files("/dev/null", false); }), "E600");
  EXPECT_EQ(error_code_of([&] { list(""); }), "E601");
  EXPECT_EQ(error_code_of([&] { list("*.png"); }), "E601");
}

class FileReader : public ::testing::Test {
 protected:
  StepSetup set_up(Properties given = {}) const {
    given.set("path", folder.path().string());
    const Properties properties = schema.complete(given);
    return {.properties = properties, .facts = schema.probe(properties)};
  }

  const ModuleSchema& schema = *Registry::shared().find("FileReader");
  testing::TempFolder folder;
};

TEST_F(FileReader, ProbeGivesCountFirstSizeCommonestCodecAndInputs) {
  write_file(folder / "1.jpg", "");
  write_file(folder / "2.jpg", kPng);
  write_file(folder / "3.jpg", kJpeg);
  write_file(folder / "4.jpg", kJpeg);
  write_file(folder / "notes.txt");
  Properties given;
  given.set("repeat", int64_t{3});
  const Facts facts = set_up(given).facts;
  EXPECT_EQ(facts.frame_count, 12);
  EXPECT_EQ(std::tuple(facts.codec, facts.width, facts.height), std::tuple("jpeg", 300, 200));
  const auto reads = [&](const char* name) {
    struct stat status {};
    stat((folder / name).c_str(), &status);
    return facts.reads_file(identity_of(status));
  };
  EXPECT_TRUE(reads("4.jpg"));
  EXPECT_FALSE(reads("notes.txt"));
}

TEST_F(FileReader, AVanishedEmptyOrOversizedFileFailsAlone) {
  write_file(folder / "1.jpg", "gone");
  write_file(folder / "2.jpg", "");
  write_file(folder / "3.jpg", "12345");
  write_file(folder / "4.jpg", "1234");
  Properties given;
  given.set("max_bytes", int64_t{4});
  const Stages stages = schema.create(set_up(given));
  fs::remove(folder / "1.jpg");

  testing::RecordingContext named;
  while (stages[0]->produce(named)) {
  }
  testing::RecordingContext read;
  std::vector<std::string> codes;
  codes.reserve(named.frames.size());
  for (const Frame& frame : named.frames) {
    codes.push_back(error_code_of([&] { stages[1]->process(frame, read); }));
  }
  EXPECT_THAT(codes, ElementsAre("E604", "E605", "E606", ""));
  ASSERT_EQ(read.frames.size(), 1);
  EXPECT_EQ(read.frames[0]->info.index, 3);
  const auto bytes = read.frames[0]->payload.bytes();
  EXPECT_EQ(std::string(bytes.begin(), bytes.end()), "1234");
}

TEST_F(FileReader, PassesOnlyGivenPropertiesToTheDecoder) {
  write_file(folder / "1.jpg");
  Properties given;
  given.set("autorotate", false);
  Pins pins = schema.pins;
  schema.configure(set_up(given).properties, pins);
  EXPECT_EQ(pins.outputs[0].codec_properties, given);
}

}  // namespace
}  // namespace framelane::io
