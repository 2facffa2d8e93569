// The expected values are those that unpaper 7.0.0 prints with -vv.
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "command_words.h"
#include "compat/unpaper/name_pattern.h"
#include "compat/unpaper/option_table.h"

namespace framelane::unpaper {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string value_after(std::string_view line, const std::string& property) {
  return to_string(parse_line(line).settings.at(property).value);
}

std::string complaint_about(std::string_view line) {
  try {
    parse_line(line);
  } catch (const Error& error) {
    return to_string(error.diagnostic());
  }
  return "accepted";
}

std::vector<std::string_view> all_spellings() {
  std::vector<std::string_view> names;
  for (const auto& groups : {run_options(), stage_options()}) {
    for (const OptionGroup& group : groups) {
      for (const Option& option : group.options) {
        std::ranges::copy(split_list(option.names), std::back_inserter(names));
      }
    }
  }
  return names;
}

TEST(UnpaperOptions, TakeEverySpelling) {
  for (const char* line : {"--layout none", "-layout none", "--layout=none", "-la none", "-l none",
                           "-lnone", "-Tlnone", "in -l double out --lay=none"}) {
    EXPECT_EQ(value_after(line, "layout"), "none") << line;
  }
}

TEST(UnpaperOptions, HaveNoSpellingTwice) {
  const std::vector<std::string_view> names = all_spellings();
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
}

TEST(UnpaperOptions, KeepTheirAbbreviationsBesideOurs) {
  EXPECT_TRUE(parse_line("--ins 3").insert_blank.contains(3));
  EXPECT_EQ(parse_line("--inst bin").request, Request::Install);
  EXPECT_EQ(parse_line("-j4").threads, 4);
}

TEST(UnpaperOptions, TakeAnOptionalListOnlyIfAttached) {
  const Options options = parse_line("--no-deskew 1 -n2 --no-wipe=3-4 -x 5 -- -q");
  EXPECT_THAT(options.names, ElementsAre("1", "5", "-q"));
  EXPECT_TRUE(options.skipped.at("deskew").contains(77));
  EXPECT_EQ(options.skipped.at("all").to_string(), "2-2");
  EXPECT_EQ(options.skipped.at("wipe").to_string(), "3-4");
  EXPECT_FALSE(options.excluded.contains(5));
}

TEST(UnpaperOptions, AreNotReadAfterVersion) {
  EXPECT_EQ(parse_line("-V --nonsense").request, Request::Version);
}

TEST(UnpaperValues, SizesAreTruncatedWithTheDpiBeforeThem) {
  EXPECT_EQ(value_after("-S a4 --dpi 600", "sheet_size"), "2480,3507");
  EXPECT_EQ(value_after("--dpi 127.9 -S letter-landscape", "sheet_size"), "1397,1079");
  EXPECT_EQ(value_after("-S 1in,2cm", "sheet_size"), "300,236");
  EXPECT_EQ(value_after("-S 5x7", "sheet_size"), "5,5");
  EXPECT_EQ(value_after("--pre-shift 2.7,-2.7", "pre_shift"), "2,-2");
}

TEST(UnpaperValues, MissingNumbersAreFilledIn) {
  EXPECT_EQ(value_after("-bd 9x8", "black_filter_depth"), "9,9");
  EXPECT_EQ(value_after("-md 5,-1", "mask_scan_depth"), "5,5");
  EXPECT_EQ(value_after("-md -1,7", "mask_scan_depth"), "-1,7");
  EXPECT_EQ(value_after("-mm 7,8 -mm 5", "mask_scan_minimum"), "5,8");
  EXPECT_EQ(value_after("-B 1,2,3,4 -B 7", "border"), "7,2,3,4");
  EXPECT_EQ(value_after("-W 5,6,1,2 -W 4", "wipes"), "5,6,1,2,4,-1,-1,-1");
  EXPECT_EQ(value_after("-dn LEFTright", "deskew_edges"), "right");
}

TEST(UnpaperValues, PairsTakeUnits) {
  EXPECT_EQ(value_after("-ms 6mm,7", "mask_scan_size"), "70,7");
}

TEST(UnpaperOptions, MistakesAreNamed) {
  EXPECT_THAT(complaint_about("--layuot none"), HasSubstr("Did you mean --layout?"));
  EXPECT_THAT(complaint_about("--deb"), HasSubstr("--debug, --debug-save"));
  EXPECT_THAT(complaint_about("--dpi"), HasSubstr("needs a value"));
  EXPECT_THAT(complaint_about("--overwrite=1"), HasSubstr("takes none"));
  EXPECT_THAT(complaint_about("-if a"), HasSubstr("no longer"));
  for (const char* line : {"--no-processing 1-", "--sheet 3-2", "--sheet x", "-S A4", "-S 20,",
                           "-ds x", "-z nan", "-mn H", "-Ba none", "-l doubled", "-j -1"}) {
    EXPECT_THAT(complaint_about(line), HasSubstr("E031")) << line;
  }
}

TEST(UnpaperOptions, SomeBadValuesOnlyWarn) {
  const Options options = parse_line("-ip 3 --pre-rotate 180 --interpolate x");
  EXPECT_EQ(options.warnings.size(), 3U);
  EXPECT_EQ(options.input_pages, 1);
  EXPECT_EQ(to_string(options.settings.at("pre_rotate").value), "0");
}

TEST(UnpaperOptions, RandomLinesAreTakenOrNameTheirMistake) {
  const std::vector<std::string_view> names = all_spellings();
  constexpr std::string_view kLetters = "0123456789,,--.=einmhv%";
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string line = "-" + std::string(names[random() % names.size()]) + " ="[random() % 2];
    for (size_t left = random() % 14; left > 0; --left)
      line += kLetters[random() % kLetters.size()];
    EXPECT_THAT(complaint_about(line), ::testing::AnyOf("accepted", HasSubstr("error E03")))
        << line;
  }
}

TEST(NamePattern, PrintsAsPrintfDoes) {
  const auto name = [](std::string_view text) {
    const std::optional<NamePattern> pattern = NamePattern::parse(text);
    return pattern ? pattern->name_for(26) : "no pattern";
  };
  EXPECT_EQ(name("p%03d.pbm"), "p026.pbm");
  EXPECT_EQ(name("p%0000000000003d.pbm"), "p026.pbm");
  EXPECT_EQ(name("100%%/%-3i{}%%"), "100%/26 {}%");
  EXPECT_EQ(name("%.4lX"), "001A");
  for (const char* text : {"a", "50%", "%%d", "%s", "%n", "%d%d", "%*d", "%1$d", "%99999d"}) {
    EXPECT_EQ(name(text), "no pattern") << text;
  }
}

}  // namespace
}  // namespace framelane::unpaper
