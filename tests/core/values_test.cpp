// Property values, and the nearest name or format to one that is not on offer.

#include <gtest/gtest.h>

#include <random>

#include "framelane/schema.h"

namespace framelane {
namespace {

/// The coerced value as text, or the code of the error.
std::string coerced(const PropertySpec& spec, const Value& given) {
  try {
    return to_string(spec.coerce(given));
  } catch (const Error& error) {
    EXPECT_FALSE(error.diagnostic().fix.empty());
    return error.diagnostic().code;
  }
}

void expect_coercions(const PropertySpec& spec, const std::map<std::string, std::string>& cases) {
  for (const auto& [given, expected] : cases) EXPECT_EQ(coerced(spec, given), expected) << given;
}

TEST(Coerce, Integers) {
  const PropertySpec spec{.name = "width", .type = PropertyType::Int, .min = 1, .max = 1000};
  expect_coercions(spec, {{" +640 ", "640"},
                          {"640.0", "640"},
                          {"1e3", "1000"},
                          {"1001", "E202"},
                          {"0", "E202"},
                          {"1.5", "E201"},
                          {"12px", "E201"},
                          {"", "E201"},
                          {"99999999999999999999", "E201"}});
  EXPECT_EQ(spec.coerce(640.0), Value(int64_t{640}));
  EXPECT_EQ(coerced(spec, true), "E201");
  expect_coercions({.type = PropertyType::Int}, {{"9223372036854775807", "9223372036854775807"}});
}

TEST(Coerce, NumbersAreFinite) {
  expect_coercions(
      {.type = PropertyType::Float, .min = 0},
      {{"0.25", "0.25"}, {"-0.1", "E202"}, {"nan", "E201"}, {"inf", "E201"}, {"1e999", "E201"}});
  expect_coercions({.type = PropertyType::Numbers, .max = 5},
                   {{"[1, 2.5;-3]", "1,2.5,-3"}, {"1,x", "E201"}, {"1,6", "E202"}});
}

TEST(Coerce, FlagsChoicesAndText) {
  expect_coercions({.type = PropertyType::Bool},
                   {{"Yes", "true"}, {"0", "false"}, {"maybe", "E201"}});
  expect_coercions({.type = PropertyType::Choice,
                    .choices = {"Linear", "area"},
                    .choice_aliases = {{"box", "area"}}},
                   {{"LINEAR", "Linear"}, {"Box", "area"}, {"cubic", "E203"}});
  expect_coercions({}, {{" a b ", " a b "}, {std::string("a\0b", 3), "E201"}});
}

TEST(Coerce, WhatItAcceptsSurvivesBeingWrittenAsText) {
  constexpr std::string_view kAlphabet = "0123456789+-.e, x\xff";
  std::mt19937 random(1);
  for (const PropertyType type :
       {PropertyType::Bool, PropertyType::Int, PropertyType::Float, PropertyType::Numbers}) {
    const PropertySpec spec{.type = type};
    for (int turn = 0; turn < 500; ++turn) {
      std::string text(random() % 6, ' ');
      for (char& letter : text) letter = kAlphabet[random() % kAlphabet.size()];
      const std::string once = coerced(spec, text);
      if (once == "E201") continue;
      EXPECT_EQ(spec.coerce(once), spec.coerce(text)) << text;
    }
  }
}

TEST(Schema, CompletesPropertiesFromDefaults) {
  const ModuleSchema schema{
      .properties = {
          {.name = "path", .key_class = KeyClass::Required},
          {.name = "size", .type = PropertyType::Int, .default_value = int64_t{3}},
          {.name = "sigma", .type = PropertyType::Float, .key_class = KeyClass::Derived}}};
  Properties given;
  EXPECT_THROW(schema.complete(given), Error);
  given.set("path", int64_t{7});
  const Properties complete = schema.complete(given);
  EXPECT_EQ(complete.text("path"), "7");
  EXPECT_EQ(complete.integer("size"), 3);
  EXPECT_FALSE(complete.has("sigma"));
  EXPECT_THROW((void)complete.text("size"), std::logic_error);
}

TEST(NearestName, FindsMisspellingsAndNothingFarFetched) {
  const std::vector<std::string> names{"Blur", "Resize", "FileReader", "FileWriter"};
  EXPECT_EQ(nearest_name("resize", names), "Resize");
  EXPECT_EQ(nearest_name("Bulr", names), "Blur");
  EXPECT_EQ(nearest_name("FileWritter", names), "FileWriter");
  EXPECT_EQ(nearest_name("GaussianBlur", names), "Blur");
  EXPECT_EQ(nearest_name("Track", names), "");
  EXPECT_EQ(nearest_name("", names), "");
  EXPECT_EQ(nearest_name(std::string(100'000, 'a'), names), "");
}

TEST(NearestFormat, LosesLeast) {
  using enum PixelFormat;
  EXPECT_EQ(nearest_format(Nv12, {Gray, Rgb, Rgba}), Rgb);
  EXPECT_EQ(nearest_format(Bgra, {Gray, Rgb, Rgba}), Rgba);
  EXPECT_EQ(nearest_format(Rgb48, {Gray16, Rgb}), Rgb);
  EXPECT_EQ(nearest_format(P010, {Rgb, Rgb48}), Rgb48);
  EXPECT_EQ(nearest_format(Gray16, {Gray, Rgb}), Gray);
  EXPECT_EQ(nearest_format(Rgb, {Yuv420p, Yuv444p, BayerRggb}), Yuv444p);
  for (const PixelFormat format : all_pixel_formats().values()) {
    EXPECT_EQ(nearest_format(format, all_pixel_formats()), format);
    EXPECT_EQ(parse_pixel_format(to_string(format)), format);
  }
}

}  // namespace
}  // namespace framelane
