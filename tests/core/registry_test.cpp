#include "framelane/registry.h"

#include <gmock/gmock.h>

#include <fstream>

#include "support/temp_folder.h"

namespace framelane {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::filesystem::path kFamilies = TEST_FAMILY_FOLDER;

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return to_string(error.diagnostic());
  }
  return "no error";
}

class RegistryTest : public ::testing::Test {
 protected:
  void install(const char* file) { std::filesystem::copy(kFamilies / file, folder.path()); }
  void write(const std::string& file, const std::string& text) {
    std::ofstream(folder / file) << text;
  }

  testing::TempFolder folder;
  Registry registry;
};

TEST_F(RegistryTest, LoadsAFamilyOnlyWhenOneOfItsModulesIsAskedFor) {
  install("sample.family.json");
  registry.add_folder(folder.path());
  EXPECT_THAT(registry.names(), ElementsAre("SampleDecode", "SampleFilter"));
  EXPECT_EQ(registry.find("Other"), nullptr);
  EXPECT_EQ(registry.find(Role::Decoder, "jpeg"), nullptr);
  EXPECT_THAT(failure_of([&] { registry.find("SampleFilter"); }),
              HasSubstr("libframelane-sample.so"));

  install("libframelane-sample.so");
  const ModuleSchema* decoder = registry.find(Role::Decoder, "sample");
  ASSERT_NE(decoder, nullptr);
  EXPECT_EQ(decoder, registry.find("SampleDecode"));
  EXPECT_TRUE(registry.find("SampleFilter")->has_cuda);
  EXPECT_THAT(failure_of([&] { registry.cuda_factory("SampleFilter"); }), HasSubstr("E103"));
}

TEST_F(RegistryTest, AFamilyThatWasNotBuiltSaysWhatToInstall) {
  write(
      "video.family.json",
      R"({"family": "video", "missing": "install libavcodec-dev", "modules": [{"name": "Play"}]})");
  registry.add_folder(folder.path());
  EXPECT_THAT(registry.names(), ElementsAre("Play"));
  EXPECT_THAT(failure_of([&] { registry.find("Play"); }),
              ::testing::AllOf(HasSubstr("E102"), HasSubstr("install libavcodec-dev")));
}

TEST_F(RegistryTest, DamagedIndexesAndAbsentFoldersArePassedOver) {
  install("sample.family.json");
  int number = 0;
  for (const char* text :
       {"", "{\"family\": ", "[]", "\xff", R"({"family": "a", "modules": [{"name": "A"}, 1]})"}) {
    write(std::to_string(number++) + ".family.json", text);
  }
  std::filesystem::create_directory(folder / "folder.family.json");
  registry.add_folder(folder / "absent");
  registry.add_folder(folder.path());
  EXPECT_THAT(registry.names(), ElementsAre("SampleDecode", "SampleFilter"));
}

TEST_F(RegistryTest, RefusesOtherInterfaceVersionsAndFilesThatAreNoLibrary) {
  EXPECT_THAT(failure_of([&] { registry.add_library(kFamilies / "libframelane-future.so"); }),
              HasSubstr("plugin interface 999"));
  write("text.so", "text");
  EXPECT_THAT(failure_of([&] { registry.add_library(folder / "text.so"); }), HasSubstr("E102"));
  EXPECT_TRUE(registry.names().empty());
}

TEST_F(RegistryTest, RefusesASecondModuleOfOneName) {
  registry.add({.name = "SampleFilter", .help = "the first"});
  EXPECT_THAT(failure_of([&] { registry.add_library(kFamilies / "libframelane-sample.so"); }),
              HasSubstr("two modules are named 'SampleFilter'"));
  EXPECT_EQ(registry.find("SampleFilter")->help, "the first");
}

}  // namespace
}  // namespace framelane
