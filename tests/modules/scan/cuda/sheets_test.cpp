// Whole ScanClean pipelines on the device against the CPU's, with many sheets in flight.

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "framelane/pipeline.h"
#include "framelane/registry.h"
#include "framelane/scan_findings.h"
#include "modules/scan/sheet/pixel_ops.h"
#include "test_device.h"

namespace framelane::scan::testing {
namespace {

/// Slanted lines of words, with specks, a stain and, on some pages, a black edge.
Payload draw_page(uint32_t seed, PixelFormat format) {
  std::mt19937 random(seed);
  const auto pick = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  Payload page =
      Payload::allocate(ImageFormat{format, pick(500, 540), pick(600, 640)}, host_pool());
  const Raster pixels = raster_of(page);
  const double slope = pick(-50, 50) / 1000.0;
  const Rect print{pick(110, 130), pick(70, 110), pick(380, 410), pick(500, 540)};
  const Rect stain = rect_at({pick(0, 400), pick(0, 500)}, {90, 90});
  const int black_edge = seed % 2 == 0 ? 30 : 0;
  for (int y = 0; y < pixels.height; ++y) {
    for (int x = 0; x < pixels.width; ++x) {
      const int u = static_cast<int>(x + (y - 300) * slope);
      const int v = static_cast<int>(y - (x - 250) * slope);
      const bool is_ink = print.contains(u, v) && v % 16 < 10 && (u + v / 16 * 3) % 7 < 4;
      int level = stain.contains(x, y) ? 200 : kWhiteLevel;
      if (is_ink || pick(0, 999) == 0) level = pick(5, 90);
      if (x < black_edge) level = 5;
      for (int channel = 0; channel < pixels.channels; ++channel) {
        pixels.at(x, y)[channel] = level == kWhiteLevel ? level : level - 2 * channel;
      }
    }
  }
  return page;
}

std::vector<Payload> draw_pages(int count) {
  std::vector<Payload> pages(count);
  for (int seed = 0; seed < count; ++seed) {
    pages[seed] = draw_page(seed, seed % 3 == 2 ? PixelFormat::Rgb : PixelFormat::Gray);
  }
  return pages;
}

class PageSource final : public Step {
 public:
  explicit PageSource(std::span<const Payload> pages) : pages_(pages) {}
  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  bool produce(StepContext& context) override {
    context.emit(make_frame({.info = {.index = sent_}, .payload = pages_[sent_]}));
    return ++sent_ < pages_.size();
  }

 private:
  std::span<const Payload> pages_;
  uint64_t sent_ = 0;
};

/// What a page is compared by. It holds no pooled memory.
struct Page {
  std::string format;
  std::string pixels;
  std::string findings;
  bool was_rotated = false;
};

std::string describe(const ScanFindings& found) {
  std::string text;
  const auto add = [&](std::string_view name, const auto& numbers) {
    text += fmt::format("{} {}\n", name, fmt::join(numbers, " "));
  };
  for (const auto& area : found.black_areas) add("black", area);
  for (const auto* scans : {&found.masks_before_gray_filter, &found.masks_before_deskew,
                            &found.masks_before_centering}) {
    for (const auto& scan : *scans) add("mask", scan.mask);
  }
  for (const auto& skew : found.skews) add("skew", std::array{skew.mean, skew.deviation});
  for (const auto& move : found.centerings) add("centre", move.to);
  for (const auto& content : found.contents) add("content", content);
  for (const auto& move : found.alignments) add("align", move.to);
  return text;
}

class PageSink final : public Step {
 public:
  explicit PageSink(std::vector<Page>& pages) : pages_(pages) {}
  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  void process(Frame frame, StepContext& /*context*/) override {
    Page& page = pages_.emplace_back(Page{.format = to_string(frame->payload.image().format)});
    const Raster pixels = raster_of(frame->payload);
    for (int y = 0; y < pixels.height; ++y) {
      page.pixels.append(pixels.at(0, y), pixels.at(pixels.width, y));
    }
    if (const auto* found = frame->find<ScanFindings>()) {
      page.findings = describe(*found);
      page.was_rotated = std::ranges::any_of(
          found->skews, [](const auto& skew) { return skew.mean != 0 && !skew.edges_disagree; });
    }
  }

 private:
  std::vector<Page>& pages_;
};

struct Cleaned {
  std::vector<Page> pages;
  RunReport report;

  const StepReport& step() const {
    return *std::ranges::find(report.steps, "ScanClean", &StepReport::type);
  }
};

/// `middle` stands between a source of `pages` and a sink.
Cleaned clean(std::span<const Payload> pages, const std::string& middle, DeviceChoice where) {
  Cleaned cleaned;
  Registry registry;
  registry.add_folder(Registry::family_folder());
  const Pin images{.name = "pages",
                   .kinds = {FrameKind::Image},
                   .formats = {PixelFormat::Gray, PixelFormat::Rgb},
                   .memory = PinMemory::Host};
  registry.add({.name = "PageSource",
                .category = Category::Source,
                .pins = {.outputs = {images}},
                .create = [&](auto&) { return make_stages(std::make_unique<PageSource>(pages)); }});
  registry.add(
      {.name = "PageSink",
       .category = Category::Sink,
       .pins = {.inputs = {images}},
       .create = [&](auto&) { return make_stages(std::make_unique<PageSink>(cleaned.pages)); }});
  use_test_device(registry);
  Pipeline pipeline(parse_line_pipeline("PageSource ! " + middle + " ! PageSink"),
                    {.device = where,
                     .threads = 4,
                     .streams = 4,
                     .strict = true,
                     .on_diagnostic = [](const Diagnostic&) {},
                     .registry = &registry,
                     .accelerator = &test_device().device});
  for (const Diagnostic& issue : pipeline.plan().issues) {
    EXPECT_NE(issue.severity, Severity::Error) << to_string(issue);
  }
  cleaned.report = pipeline.run();
  return cleaned;
}

class DeviceSheets : public DeviceTest {
 protected:
  /// Returns the device's run.
  static Cleaned expect_as_on_cpu(std::span<const Payload> pages, const std::string& middle) {
    SCOPED_TRACE(middle);
    const Cleaned on_cpu = clean(pages, middle, DeviceChoice::Cpu);
    Cleaned on_device = clean(pages, middle, DeviceChoice::Cuda);
    EXPECT_EQ(on_device.step().device, DeviceKind::Cuda);
    EXPECT_EQ(on_device.report.frames_failed, on_cpu.report.frames_failed);
    EXPECT_EQ(on_device.pages.size(), on_cpu.pages.size());
    EXPECT_FALSE(on_cpu.pages.empty());
    for (size_t at = 0; at < std::min(on_cpu.pages.size(), on_device.pages.size()); ++at) {
      EXPECT_EQ(on_device.pages[at].format, on_cpu.pages[at].format) << "page " << at;
      EXPECT_EQ(on_device.pages[at].findings, on_cpu.pages[at].findings) << "page " << at;
      EXPECT_TRUE(on_device.pages[at].pixels == on_cpu.pages[at].pixels) << "page " << at;
    }
    return on_device;
  }

  static size_t bytes_in_use() {
    Device& device = test_device().device;
    return device.pool(MemoryType::CudaDevice).usage().used_bytes +
           device.pool(MemoryType::HostPinned).usage().used_bytes;
  }
};

TEST_F(DeviceSheets, EqualTheCpusByDefaultAndCopyNoPage) {
  const Cleaned cleaned = expect_as_on_cpu(draw_pages(16), "ScanClean");
  EXPECT_GT(std::ranges::count(cleaned.pages, true, &Page::was_rotated), 8);
  const StepReport& step = cleaned.step();
  EXPECT_GT(step.named_counters.at("bit_plane_download_bytes"), 0U);
  EXPECT_GT(step.named_counters.at("measurement_download_bytes"), 0U);
  EXPECT_GT(step.counters[Counter::KernelLaunches], 0U);
  EXPECT_EQ(step.counters[Counter::RawUploads] + step.counters[Counter::RawDownloads], 0U);
  EXPECT_EQ(bytes_in_use(), 0U);
}

TEST_F(DeviceSheets, EqualTheCpusWithOtherProperties) {
  const std::vector<Payload> pages = draw_pages(5);
  for (const char* properties : {
           "layout=double input_pages=2 output_pages=2",
           "layout=none output_type=bilevel noise_filter_intensity=12",
           "pre_rotate=90 post_rotate=-90 pre_mirror=both post_shift=13,-7 background=black",
           "zoom=0.73 post_size=333,555 interpolation=linear output_type=gray",
           "deskew_edges=left,top,right,bottom deskew_deviation=20 interpolation=nearest",
           "mask_color=3368601 mask_scan_direction=both wipes=9,9,99,77 border=3,5,7,9",
           "gray_filter_threshold=0.1 sheet_size=451,707 output_type=color",
       }) {
    EXPECT_TRUE(expect_as_on_cpu(pages, std::string("ScanClean ") + properties).report.succeeded());
  }
}

TEST_F(DeviceSheets, SendCompleteSnapshots) {
  expect_as_on_cpu(draw_pages(2), "ScanClean id=clean snapshots=true ! StatSink; @clean.snapshots");
}

TEST_F(DeviceSheets, ThatFailMidwayHarmNoOther) {
  // The last stage refuses the larger pages, when the work of the one before is still queued.
  const Cleaned cleaned =
      expect_as_on_cpu(draw_pages(12), "ScanClean post_zoom=1.1 max_pixels=390000");
  EXPECT_GT(cleaned.report.frames_failed, 0U);
  EXPECT_EQ(bytes_in_use(), 0U);
}

TEST_F(DeviceSheets, ReserveNoMemoryOnceWarm) {
  const std::vector<Payload> one = draw_pages(1);
  clean(std::vector(8, one[0]), "ScanClean", DeviceChoice::Cuda);
  clean(one, "ScanClean", DeviceChoice::Cuda);
  for (int run = 0; run < 6; ++run) {
    const RunReport report = clean(one, "ScanClean", DeviceChoice::Cuda).report;
    EXPECT_EQ(report.device_memory.allocations + report.pinned_memory.allocations, 0U);
  }
}

}  // namespace
}  // namespace framelane::scan::testing
