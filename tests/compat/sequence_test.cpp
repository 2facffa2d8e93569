#include "compat/unpaper/sequence.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>

#include "command_words.h"
#include "support/temp_folder.h"

namespace framelane::unpaper {
namespace {

/// Works in a folder with the images `i1` to `i5`, and `d1.pdf` and `d2.pdf` of three pages each.
class UnpaperSequence : public ::testing::Test {
 protected:
  UnpaperSequence() {
    std::filesystem::current_path(folder_.path());
    for (const char* name : {"i1", "i2", "i3", "i4", "i5", "d1.pdf", "d2.pdf", "my%20day"}) {
      std::ofstream(name) << "x";
    }
  }
  ~UnpaperSequence() override { std::filesystem::current_path(former_); }

  /// `NUMBER:INPUTS>OUTPUTS` for each sheet, a bar after each job, then the codes of any issues. A
  /// blank is its stand-in in brackets.
  static std::string list(std::string_view line) {
    const Sequence sequence = list_sheets(parse_line(line), [](const std::string& path) {
      return path.ends_with(".pdf") && std::filesystem::exists(path) ? 3 : 0;
    });
    std::vector<std::string> words;
    for (const Job& job : sequence.jobs) {
      for (const Sheet& sheet : job.sheets) words.push_back(text_of(sheet));
      words.emplace_back("|");
    }
    for (const Diagnostic& warning : sequence.warnings) words.push_back(warning.code);
    if (sequence.error) words.push_back(sequence.error->code);
    return fmt::to_string(fmt::join(words, " "));
  }

 private:
  static std::string text_of(const Sheet& sheet) {
    std::vector<std::string> inputs;
    for (const Input& input : sheet.inputs) {
      const std::string name = input.page > 0 ? std::to_string(input.page) : input.path;
      inputs.push_back(input.blank ? "(" + name + ")" : name);
    }
    return fmt::format("{}:{}>{}", sheet.number, fmt::join(inputs, ","),
                       fmt::join(sheet.outputs, ","));
  }

  std::filesystem::path former_ = std::filesystem::current_path();
  testing::TempFolder folder_;
};

TEST_F(UnpaperSequence, FollowsRanges) {
  EXPECT_EQ(list("--sheet 2-100 -x3-4 i%d o%d"), "2:i2>o2 5:i5>o5 |");
}

TEST_F(UnpaperSequence, GoesOnAfterAnInsertedBlank) {
  EXPECT_EQ(list("--insert-blank 1,4 -end 5 i%d o%d"),
            "1:(i1)>o1 2:i1>o2 3:i2>o3 4:i3>o4 5:(i3)>o5 |");
  EXPECT_EQ(list("--replace-blank 3-999999999 i%d o%d"), "E032");
  EXPECT_EQ(list("--insert-blank 1 -ip 2 i%d o%d"), "1:(i1),i1>o1 2:i2,i3>o2 3:i4,i5>o3 |");
}

TEST_F(UnpaperSequence, ReportsMissingInputs) {
  EXPECT_EQ(list("none o"), "E033");
  EXPECT_EQ(list("none%d o%d"), "E033");
  EXPECT_EQ(list("i1 a none b"), "1:i1>a | E033");
  EXPECT_EQ(list("-start 5 -end 6 i%d o%d"), "5:i5>o5 | E033");
  EXPECT_EQ(list("--insert-blank 1 none%d o%d"), "E033");
}

TEST_F(UnpaperSequence, WarnsOfWhatIsLeftOut) {
  EXPECT_EQ(list("-ip 2 i%d o%d"), "1:i1,i2>o1 2:i3,i4>o2 | W031");
  EXPECT_EQ(list("-start 5 i%d o%d i1 a"), "5:i5>o5 | W031");
}

TEST_F(UnpaperSequence, TakesAnExistingNameLiterally) {
  EXPECT_EQ(list("my%20day 50%"), "1:my%20day>50% |");
  EXPECT_EQ(list("--no-multi-pages i1 o%d"), "1:i1>o%d |");
}

TEST_F(UnpaperSequence, LetsOnlyDocumentsGatherSheets) {
  EXPECT_EQ(list("-end 1 i%d o"), "1:i1>o |");
  EXPECT_EQ(list("i%d o"), "E035");
  EXPECT_EQ(list("d1.pdf o.png"), "E035");
  EXPECT_EQ(list("d%d.pdf o.pdf"), "E035");
  EXPECT_EQ(list("-end 2 i%d o.tif"), "1:i1>o.tif 2:i2>o.tif |");
  EXPECT_EQ(list("-op 2 i1 o.pdf"), "1:i1>o.pdf,o.pdf |");
}

TEST_F(UnpaperSequence, MakesAJobOfEachDocument) {
  const std::string expected = "1:1>o1.pdf 2:2>o1.pdf 3:3>o1.pdf | 4:1>o2.pdf |";
  EXPECT_EQ(list("-end 4 d1.pdf o1.pdf d2.pdf o2.pdf"), expected);
  EXPECT_EQ(list("-end 4 d%d.pdf o%d.pdf"), expected);
  EXPECT_EQ(list("-start 3 d1.pdf o%d i1 a"), "3:3>o3 | 4:i1>a |");
}

TEST_F(UnpaperSequence, PadsADocumentsLastSheet) {
  EXPECT_EQ(list("-ip 2 d1.pdf o%d"), "1:1,2>o1 2:3,(3)>o2 |");
}

TEST_F(UnpaperSequence, InsertsABlankAfterADocumentsLastPage) {
  EXPECT_EQ(list("--insert-blank 4-9 d1.pdf o%d"), "1:1>o1 2:2>o2 3:3>o3 4:(3)>o4 |");
}

TEST_F(UnpaperSequence, NeverMakesAnOutputOfAnInputByMistake) {
  EXPECT_EQ(list("--overwrite -ip 2 d1.pdf d2.pdf o.pdf"), "E032");
  EXPECT_EQ(list("--overwrite --insert-blank 1 i1 i2"), "E033");
  EXPECT_EQ(list("--overwrite -so 2 i%d ./i%d"), "E035");
  EXPECT_EQ(list("--overwrite -end 2 i%d i%d"), "1:i1>i1 2:i2>i2 |");
}

}  // namespace
}  // namespace framelane::unpaper
