#include "modules/scan/sheet/results.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <numbers>

#include "framelane/image_metadata.h"
#include "modules/scan/sheet/pairing.h"

namespace framelane::scan {
namespace {

/// One page of text on the sheet. A box that was not looked for is the whole sheet.
struct RegionRecord {
  ScanFindings::Box mask;
  float angle;  ///< Degrees by which the mask was turned clockwise.
  ScanFindings::Box border;
};

std::shared_ptr<const RecordLayout> region_layout() {
  static const auto layout = std::make_shared<const RecordLayout>(
      RecordLayout{"regions",
                   sizeof(RegionRecord),
                   {{"mask", ElementType::I32, offsetof(RegionRecord, mask), 4},
                    {"angle", ElementType::F32, offsetof(RegionRecord, angle)},
                    {"border", ElementType::I32, offsetof(RegionRecord, border), 4}}});
  return layout;
}

Payload region_records(const Sheet& sheet, StepContext& context) {
  const ScanFindings& found = sheet.findings;
  const ScanFindings::Box whole{0, 0, found.width - 1, found.height - 1};
  const size_t count =
      std::max({size_t{1}, sheet.masks.size(), found.skews.size(), found.contents.size()});
  std::vector<RegionRecord> records(count, {whole, 0, whole});
  for (size_t at = 0; at < count; ++at) {
    if (at < sheet.masks.size()) records[at].mask = box_of(sheet.masks[at]);
    if (at < found.contents.size()) records[at].border = found.contents[at];
    if (at < found.skews.size() && !found.skews[at].edges_disagree) {
      records[at].angle = static_cast<float>(0.0 - found.skews[at].mean * 180 / std::numbers::pi);
    }
  }
  Payload payload = context.allocate(RecordsFormat{region_layout(), count}, MemoryType::Host);
  std::memcpy(payload.bytes().data(), records.data(), count * sizeof(RegionRecord));
  return payload;
}

OutputType output_type(const Settings& settings, const FrameData& page) {
  if (settings.output_type != OutputType::AsInput) return settings.output_type;
  const auto* metadata = page.find<ImageMetadata>();
  const StoredAs stored = metadata != nullptr ? metadata->stored_as : StoredAs::Decoded;
  if (stored == StoredAs::Bilevel) return OutputType::Bilevel;
  if (stored == StoredAs::Palette) return OutputType::Color;
  const bool is_gray = stored == StoredAs::GrayAlpha || raster_of(page.payload).channels == 1;
  return is_gray ? OutputType::Gray : OutputType::Color;
}

std::shared_ptr<const ImageMetadata> output_metadata(const Settings& settings,
                                                     const FrameData& page, OutputType type) {
  const auto* given = page.find<ImageMetadata>();
  auto metadata = std::make_shared<ImageMetadata>(given != nullptr ? *given : ImageMetadata{});
  metadata->stored_as = type == OutputType::Bilevel ? StoredAs::Bilevel : StoredAs::Decoded;
  if ((settings.pre.rotation != 0) != (settings.post.rotation != 0)) {
    std::swap(metadata->dpi_x, metadata->dpi_y);
  }
  metadata->dpi_x *= settings.pre.zoom * settings.post.zoom;
  metadata->dpi_y *= settings.pre.zoom * settings.post.zoom;
  return metadata;
}

FrameInfo renamed(FrameInfo info, std::string name) {
  auto source = std::make_shared<Source>(info.source ? *info.source : Source{});
  source->name = std::move(name);
  info.source = std::move(source);
  return info;
}

}  // namespace

FrameInfo half_of(const FrameInfo& whole, int half) {
  FrameInfo info =
      whole.source ? renamed(whole, whole.source->name + (half == 0 ? "-1" : "-2")) : whole;
  info.index = whole.index * 2 + half;
  return info;
}

FrameInfo split_identity(const FrameInfo& whole, int half) {
  if (half > 0) return half_of(whole, half - 1);
  FrameInfo info = whole;
  info.index *= 2;
  return info;
}

void send_results(Sheet& sheet, std::span<const InputPage> inputs, StepContext& context) {
  const FrameData& leader = *leading_page(inputs).frame;
  const OutputType type = output_type(sheet.settings, leader);
  FrameData model = *inputs.front().frame;
  std::erase_if(model.attachments, [](const Attachment& attachment) {
    return attachment.name == PagePair::kAttachmentName;
  });
  model.attach(output_metadata(sheet.settings, leader, type));

  for (Snapshot& snapshot : sheet.snapshots) {
    context.emit_on(kSnapshots, make_frame({.info = renamed(model.info, std::move(snapshot.name)),
                                            .payload = sheet.ops.sendable(snapshot.image)}));
  }
  context.emit_on(kFindings,
                  make_frame({.info = model.info, .payload = region_records(sheet, context)}));
  std::vector<Payload> pages = cut_pages(sheet, type);
  for (int number = 0; number < std::ssize(pages); ++number) {
    FrameData page = model;
    if (pages.size() > 1) page.info = half_of(model.info, number);
    page.payload = std::move(pages[number]);
    sheet.findings.page = number;
    page.attach(std::make_shared<const ScanFindings>(sheet.findings));
    context.emit_on(kPages, make_frame(std::move(page)));
  }
}

}  // namespace framelane::scan
