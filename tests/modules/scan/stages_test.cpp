// Whatever the properties allow must end in a page or a clear error. The sanitizers run this too.
#include <gtest/gtest.h>

#include <random>

#include "modules/scan/cpu/cpu_ops.h"
#include "modules/scan/sheet/clean_stages.h"
#include "modules/scan/sheet/settings.h"
#include "support/recording_context.h"

namespace framelane::scan {
namespace {

class ExtremeProperties : public ::testing::Test {
 protected:
  int pick(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  double any_number(const PropertySpec& spec) {
    const std::array<double, 6> values{*spec.min, *spec.max,           0,
                                       1,         1.0 * pick(-40, 90), *spec.max / 3};
    const double value = std::clamp(values[pick(0, 5)], *spec.min, *spec.max);
    return spec.type == PropertyType::Float ? value : std::trunc(value);
  }

  Value any_value(const PropertySpec& spec) {
    if (spec.type == PropertyType::Choice) return spec.choices[pick(0, spec.choices.size() - 1)];
    if (spec.type == PropertyType::Int || spec.type == PropertyType::Float) return any_number(spec);
    if (spec.name == "skip") return std::string("mask_scan");
    if (spec.name == "deskew_edges" || spec.name == "border_align") return std::string("top,right");
    if (spec.type != PropertyType::Numbers) return spec.default_value;
    const bool is_list = std::get<std::vector<double>>(spec.default_value).empty();
    std::vector<double> numbers(is_list || spec.name.ends_with("border") ? 4 : 2);
    for (double& number : numbers) number = any_number(spec);
    return numbers;
  }

  Frame any_page() {
    const Payload image = make_cpu_ops()->create({pick(1, 140), pick(1, 140)}, pick(0, 1) * 2 + 1);
    const Raster pixels = raster_of(image);
    const int blot = pick(1, 40);
    for (int y = 0; y < pixels.height; ++y) {
      for (int at = 0; at < pixels.width * pixels.channels; ++at) {
        pixels.at(0, y)[at] = at / blot % 3 == 0 ? pick(0, 9) : pick(200, 255);
      }
    }
    return make_frame({.payload = image});
  }

 private:
  std::mt19937 random_{3};
};

TEST_F(ExtremeProperties, GiveAPageOrAnError) {
  const ModuleSchema schema{.properties = clean_properties()};
  int pages = 0;
  for (int trial = 0; trial < 400; ++trial) {
    Properties given;
    std::string described;
    for (const PropertySpec& spec : schema.properties) {
      if (pick(0, 7) != 0 || spec.name == "input_pages" || spec.name == "deskew_step") continue;
      given.set(spec.name, any_value(spec));
      described += " " + spec.name + "=" + to_string(given.values().at(spec.name));
    }
    SCOPED_TRACE(described);
    given.set("max_pixels", int64_t{100'000});
    framelane::testing::RecordingContext context;
    try {
      const Stages stages = make_clean_stages({.properties = schema.complete(given)}, make_cpu_ops);
      stages.front()->process(any_page(), context);
      ASSERT_EQ(context.frames.back()->payload.kind(), FrameKind::Image);
      ++pages;
    } catch (const Error& error) {
      const std::string& code = error.diagnostic().code;
      ASSERT_TRUE(code == "E740" || code == "E206") << error.what();
    }
  }
  EXPECT_GT(pages, 120);
}

}  // namespace
}  // namespace framelane::scan
