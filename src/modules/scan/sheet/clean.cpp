#include <algorithm>

#include "modules/scan/sheet/stages.h"

namespace framelane::scan {
namespace {

void wipe(const Sheet& sheet, std::span<const Rect> areas) {
  if (!sheet.runs(Stage::Wipe)) return;
  for (const Rect& area : areas) sheet.fill(area, sheet.settings.mask_color);
}

void erase(const Sheet& sheet, const Erasing& erasing) {
  wipe(sheet, erasing.wipes);
  if (!sheet.runs(Stage::Border)) return;
  const auto [left, top, right, bottom] = erasing.border;
  const Rect inside{left, top, sheet.pixels.width - right - 1, sheet.pixels.height - bottom - 1};
  sheet.keep_only({&inside, 1});
}

Task filter(Sheet& sheet) {
  if (sheet.runs(Stage::BlackFilter)) {
    sheet.take_snapshot("before-blackfilter");
    co_await filter_black_areas(sheet);
    sheet.take_snapshot("after-blackfilter");
  }
  if (sheet.runs(Stage::NoiseFilter)) {
    sheet.take_snapshot("before-noisefilter");
    sheet.ops.remove_noise(sheet.pixels, sheet.settings.white_level,
                           sheet.settings.noise_intensity);
    sheet.take_snapshot("after-noisefilter");
  }
  if (sheet.runs(Stage::BlurFilter)) {
    sheet.take_snapshot("before-blurfilter");
    co_await filter_sparse_blocks(sheet);
    sheet.take_snapshot("after-blurfilter");
  }
  if (sheet.runs(Stage::MaskScan)) {
    co_await scan_masks(sheet, sheet.findings.masks_before_gray_filter);
  }
  if (!sheet.masks.empty()) {
    sheet.take_snapshot("before-masking");
    sheet.keep_only(sheet.masks);
    sheet.take_snapshot("after-masking");
  }
  if (sheet.runs(Stage::GrayFilter)) {
    sheet.take_snapshot("before-grayfilter");
    co_await filter_gray_areas(sheet);
    sheet.take_snapshot("after-grayfilter");
  }
}

Task straighten(Sheet& sheet) {
  const bool scans = sheet.runs(Stage::MaskScan);
  if (sheet.runs(Stage::Deskew)) {
    sheet.take_snapshot("before-deskew");
    if (scans) co_await scan_masks(sheet, sheet.findings.masks_before_deskew);
    co_await deskew(sheet);
    sheet.take_snapshot("after-deskew");
  }
  if (sheet.runs(Stage::MaskCenter)) {
    if (scans) co_await scan_masks(sheet, sheet.findings.masks_before_centering);
    sheet.take_snapshot("before-centering");
    center_masks(sheet);
    sheet.take_snapshot("after-centering");
  }
}

}  // namespace

Task clean(Sheet& sheet) {
  const Settings& settings = sheet.settings;
  mirror_and_shift(sheet, settings.pre);
  sheet.keep_only(settings.pre_masks);
  resize(sheet, settings.pre);
  sheet.layout = layout_values(settings, sheet.pixels.size());
  sheet.masks = settings.masks;
  sheet.findings.width = sheet.pixels.width;
  sheet.findings.height = sheet.pixels.height;

  erase(sheet, settings.pre_erasing);
  co_await filter(sheet);
  co_await straighten(sheet);
  wipe(sheet, sheet.layout.middle_wipes);
  erase(sheet, settings.erasing);
  if (sheet.runs(Stage::BorderScan)) {
    sheet.take_snapshot("before-border");
    co_await scan_borders(sheet);
    sheet.take_snapshot("after-border");
  }
  erase(sheet, settings.post_erasing);

  mirror_and_shift(sheet, settings.post);
  turn(sheet, settings.post.rotation);
  resize(sheet, settings.post);
  sheet.take_snapshot("before-save");
}

}  // namespace framelane::scan
