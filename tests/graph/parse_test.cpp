#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "framelane/graph.h"
#include "support/temp_folder.h"

namespace framelane {
namespace {

using ::testing::HasSubstr;

/// Everything that a graph says, apart from where it was written.
std::string summary(const Graph& graph) {
  std::string text;
  for (const GraphModule& module : graph.modules) {
    text += module.id + ":" + module.type;
    if (module.device) text += fmt::format("@{}", to_string(*module.device));
    for (const GraphProperty& property : module.properties) {
      const auto* string = std::get_if<std::string>(&property.value);
      text += fmt::format("[{}={}]", property.name, string ? *string : to_string(property.value));
    }
    text += " ";
  }
  for (const GraphConnection& link : graph.connections) {
    text += fmt::format("{}{}{}>{}{}{} ", link.from, link.from_pin.empty() ? "" : ".",
                        link.from_pin, link.to, link.to_pin.empty() ? "" : ".", link.to_pin);
  }
  for (const Diagnostic& issue : graph.diagnostics) text += issue.code + " ";
  return text.substr(0, text.size() - 1);
}

/// `code@line:column` for each diagnostic.
std::string places(const Graph& graph) {
  std::string text;
  for (const Diagnostic& issue : graph.diagnostics) {
    EXPECT_FALSE(issue.fix.empty()) << issue.message;
    text += fmt::format("{}{}@{}:{}", text.empty() ? "" : " ", issue.code, issue.location.line,
                        issue.location.column);
  }
  return text;
}

Graph json(std::string_view text) { return parse_json_pipeline(text, "p.json"); }
std::string line(std::string_view text) { return summary(parse_line_pipeline(text)); }

constexpr std::string_view kClean = R"({
  "format": 1, "pipeline": {"name": "demo"}, "settings": {"queue_size": 4},
  "modules": {
    "z": {"type": "Reader", "props": {"path": "é//😀,]", "#": "a", "#": null}, "comment": "x"},
    "a": {"type": "Blur", "device": "CUDA", "props": {"size": 5}}
  },
  "connections": [{"from": "z.out", "to": "a", "sieve": false}]
})";
constexpr std::string_view kCleanSummary = "z:Reader[path=é//😀,]] a:Blur@cuda[size=5] z.out>a";

TEST(JsonPipeline, KeepsTheFilesOrderAndLines) {
  const Graph graph = json(kClean);
  ASSERT_EQ(summary(graph), kCleanSummary);
  EXPECT_EQ(graph.name, "demo");
  const Location& size = graph.modules[1].properties[0].location;
  EXPECT_EQ(fmt::format("{}:{}:{} {}", size.file, size.line, size.column, size.path),
            "p.json:5:55 modules.a.props.size");
  EXPECT_EQ(graph.connections[0].location.line, 7);
}

TEST(JsonPipeline, KeepsTheTypesOfValues) {
  const Graph graph = json(R"({"modules": {"m": {"type": "T", "props":
      {"a": 640.0, "b": "640", "c": true, "d": [1, 2.5], "e": -3, "f": 18446744073709551615}}}})");
  std::vector<Value> values;
  for (const auto& property : graph.modules.at(0).properties) values.push_back(property.value);
  EXPECT_TRUE(values == (std::vector<Value>{640.0, "640", true, std::vector<double>{1, 2.5},
                                            int64_t{-3}, 18446744073709551615.0}));
}

TEST(JsonPipeline, ReadsWhatEditorsWriteAsTheCleanFile) {
  EXPECT_EQ(summary(json("\xEF\xBB\xBF" + std::string(kClean))), kCleanSummary);
  const Graph untidy = json(
      "// top\r\n{\"modules\": { /* a \"block\",\r\n } */\r\n"
      "\"z\": {\"type\": \"Reader\", \"props\": {\"path\": \"é//😀,]\",},}, // ]\r\n"
      "\"a\": {\"type\": \"Blur\", \"device\": \"cuda\", \"props\": {\"size\": 5, /**/ }}},\r\n"
      "\"connections\": [{\"from\": \"z.out\", \"to\": \"a\"}, ],} // end");
  ASSERT_EQ(summary(untidy), kCleanSummary);
  EXPECT_EQ(untidy.modules[1].location.line, 5);
}

TEST(JsonPipeline, ReadsUtf16OfEitherOrderWithOrWithoutAMark) {
  for (const std::u16string_view mark : {u"", u"\uFEFF"}) {
    for (const bool big_endian : {false, true}) {
      std::string bytes;
      for (const char16_t unit : std::u16string(mark) + uR"({"modules":{"é€😀":{"type":"T"}}})") {
        bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
        bytes += static_cast<char>(big_endian ? unit : unit >> 8);
      }
      EXPECT_EQ(summary(json(bytes)), "é€😀:T");
      bytes.pop_back();
      EXPECT_EQ(summary(json(bytes)), "E012");
    }
  }
}

TEST(JsonPipeline, ReportsEveryMistakeWithItsPlace) {
  EXPECT_EQ(places(json(R"({"modules": {
"a": {"type": "T", "props": {"x": 1,
  "x": 2, "n": null, "s": [true]}},
"b": {"props": {}},
"c": {"type": "T", "device": "tpu"},
"d": 4},
"connections": [{"from": "a"}, 7]})")),
            "E013@3:3 E014@3:11 E014@3:22 E015@4:1 E017@5:20 E014@6:1 E015@7:17 E014@7:32");
}

TEST(JsonPipeline, ReportsBadSyntax) {
  EXPECT_EQ(places(json("{\n\"a\": 1\n\"b\": 2}")), "E012@3:3");
  for (const char* text :
       {"", "{", "[,]", "{,}", "{\"a\": [1,,]}", "{} x", "{} /* open", "1e999"}) {
    EXPECT_EQ(summary(json(text)), "E012") << text;
  }
  EXPECT_EQ(summary(json("[]")), "E014");
  EXPECT_THAT(json(R"({"path": "C:\photos"})").diagnostics.at(0).fix, HasSubstr("backslash"));
}

TEST(JsonPipeline, RefusesANewerFormat) {
  const Graph graph = json(R"({"format": 2, "modules": []})");
  ASSERT_EQ(summary(graph), "E016");
  EXPECT_THAT(graph.diagnostics[0].fix, HasSubstr("newer"));
}

TEST(JsonPipeline, StatesItsLimits) {
  const auto nested = [](size_t depth) {
    return "{\"x\":" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
  };
  EXPECT_EQ(summary(json(nested(64))), "");
  EXPECT_EQ(summary(json(nested(65))), "E011");
  EXPECT_EQ(summary(json(nested(1'000'000))), "E011");
  EXPECT_EQ(summary(json(std::string((16 << 20) + 1, ' '))), "E011");
}

TEST(LinePipeline, ReadsAChain) {
  const std::string expected =
      "filereader:FileReader[path=in/] resize:Resize@cpu[width=9] out:FileWriter[path={name}.jpg] "
      "filereader>resize resize>out";
  EXPECT_EQ(line("FileReader path=in/ ! Resize width=9 device=cpu ! FileWriter id=out "
                 "path={name}.jpg"),
            expected);
  EXPECT_EQ(line("\nFileReader\tpath=in/!Resize width=9 \\\n device=CPU\r\n!FileWriter "
                 "path={name}.jpg id=out;"),
            expected);
}

TEST(LinePipeline, QuotesAsAShellDoes) {
  EXPECT_EQ(line(R"(A a="x y!;" b='"\n' c=x\ y\! d="\"\\\d" e= f=a=b g=@é%'{'"}")"),
            R"(a:A[a=x y!;][b="\n][c=x y!][d="\\d][e=][f=a=b][g=@é%{}])");
}

TEST(LinePipeline, DefaultIdsAvoidExplicitOnes) {
  EXPECT_EQ(line("A; A; A id=a2; B; C id=b; A3"), "a:A a3:A a2:A b2:B b:C a32:A3");
}

TEST(LinePipeline, ReferencesBranchAndJoin) {
  EXPECT_EQ(line("A ! M; @a.second ! B ! @m.right; C ! @m.third ! D"),
            "a:A m:M b:B c:C d:D a>m a.second>b b>m.right c>m.third m>d");
}

TEST(LinePipeline, ReportsMistakesWithColumns) {
  const std::pair<const char*, const char*> cases[] = {
      {"A path=\"x", "E020@1:8"}, {"A x=\\", "E020@1:5"},
      {"A !", "E021@1:4"},        {"! A", "E021@1:1"},
      {"A ! ! B", "E021@1:5"},    {"A x=é photos", "E021@1:7"},
      {"A ! x=1", "E021@1:5"},    {"A; @a", "E021@1:4"},
      {"A ! @", "E021@1:5"},      {"A ! @a x=1", "E021@1:8"},
      {"A id=a.b", "E021@1:3"},   {"A x=1 x=2 !\nB device=tpu", "E013@1:7 E017@2:3"},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(places(parse_line_pipeline(text)), expected) << text;
  }
}

TEST(Override, ReplacesAddsAndPins) {
  Graph graph = parse_line_pipeline("Resize width=1 ! Blur device=cpu");
  for (const char* text : {"resize.width=2", "blur.x=a=b.c", "resize.device=cuda",
                           "blur.device=auto", "resiz.width=3", "resize=3", "resize.width"}) {
    graph.apply_override(text);
  }
  ASSERT_EQ(summary(graph),
            "resize:Resize@cuda[width=2] blur:Blur[x=a=b.c] resize>blur W025 E025 E025");
  EXPECT_THAT(graph.diagnostics[0].fix, HasSubstr("'resize'"));
}

TEST(Override, ADevicesPathIsAPropertyAsInALine) {
  Graph graph = parse_line_pipeline("A device=/dev/a ! B device=cpu");
  graph.apply_override("b.device=/dev/b");
  EXPECT_EQ(summary(graph), "a:A[device=/dev/a] b:B@cpu[device=/dev/b] a>b");
}

TEST(LoadPipeline, TellsFilesFromLines) {
  const testing::TempFolder folder;
  std::ofstream(folder / "my pipeline!") << kClean;
  EXPECT_EQ(summary(load_pipeline(folder / "my pipeline!")), kCleanSummary);
  EXPECT_EQ(summary(load_pipeline("missing.json")), "E010");
  EXPECT_EQ(summary(load_pipeline(folder / "missing")), "E010");
  EXPECT_EQ(summary(load_pipeline(folder.path())), "E010");
  EXPECT_EQ(summary(load_pipeline("A path=x/y.json")), "a:A[path=x/y.json]");
  EXPECT_EQ(summary(load_pipeline("A")), "a:A");
}

TEST(LoadPipeline, ReadsAPipe) {
  const testing::TempFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { std::ofstream(folder / "pipe") << kClean; });
  EXPECT_EQ(summary(load_pipeline(folder / "pipe")), kCleanSummary);
}

TEST(LoadPipeline, ReadsApraPipesFiles) {
  const std::filesystem::path folder = FRAMELANE_SHARED_DIR "/data/pipelines";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "no " << folder;
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".json") continue;
    const Graph graph = load_pipeline(entry.path());
    EXPECT_EQ(places(graph), "") << entry.path();
    EXPECT_FALSE(graph.modules.empty()) << entry.path();
    ++files;
  }
  EXPECT_GT(files, 0);
}

std::string mutate(std::string text, std::mt19937& random) {
  constexpr std::string_view kSyntax = "{}[]\",:\\/*!;@.='\n #0e-";
  for (auto edits = 1 + random() % 4; edits > 0 && !text.empty(); --edits) {
    const size_t at = random() % text.size();
    const auto choice = random() % 4;
    if (choice == 0) text[at] = static_cast<char>(random());
    if (choice == 1) text.insert(at, 1, kSyntax[random() % kSyntax.size()]);
    if (choice == 2) text.erase(at, 1 + random() % 12);
    if (choice == 3) text.insert(at, text.substr(random() % text.size(), random() % 24));
  }
  return text;
}

TEST(Parsers, MutatedTextGivesAGraphOrALocatedError) {
  std::mt19937 random(1);
  const std::string chain = R"(A x="a b" id=q ! B y='c\' device=cpu; @q.o ! C z=\! ! @b.in)";
  int accepted = 0;
  for (int round = 0; round < 6000; ++round) {
    const bool is_json = round % 2 == 0;
    const std::string text = mutate(is_json ? std::string(kClean) : chain, random);
    const Graph graph = is_json ? json(text) : parse_line_pipeline(text);
    for (const Diagnostic& issue : graph.diagnostics) {
      ASSERT_FALSE(issue.message.empty() || issue.fix.empty()) << text;
      ASSERT_LE(issue.location.line, std::ranges::count(text, '\n') + 1) << text;
    }
    if (has_errors(graph.diagnostics)) continue;
    ++accepted;
    for (const GraphModule& module : graph.modules) ASSERT_NE(module.type, "") << text;
  }
  EXPECT_GT(accepted, 300);
  EXPECT_LT(accepted, 5000);
}

}  // namespace
}  // namespace framelane
