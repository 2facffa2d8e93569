// The stages that put pages on a sheet, reshape it, and cut it up again.
#include <algorithm>
#include <cmath>

#include "modules/scan/sheet/stages.h"

namespace framelane::scan {
namespace {

Payload turned(const Sheet& sheet, const Payload& image, int degrees) {
  if (degrees == 0) return image;
  const Raster source = raster_of(image);
  Payload result = sheet.create(source.height, source.width, source.channels);
  sheet.ops.reorient(source, raster_of(result),
                     {.transpose = true, .flip_x = degrees<0, .flip_y = degrees> 0});
  return result;
}

int side_or(int given, int otherwise) { return given != -1 ? given : otherwise; }

/// Pads or crops `source` evenly; an odd pixel goes to the right and the bottom.
void center_in(const Sheet& sheet, Raster source, Rect slot) {
  const Point corner{slot.left + (slot.width() - source.width) / 2,
                     slot.top + (slot.height() - source.height) / 2};
  const Rect covered = overlap(rect_at(corner, source.size()), slot);
  sheet.paste(source.part(shifted(covered, -corner.x, -corner.y)), {covered.left, covered.top});
}

void start_empty(Sheet& sheet, int64_t width, int64_t height, int channels) {
  sheet.replace(sheet.create(width, height, channels));
  sheet.ops.fill(sheet.pixels, sheet.settings.background);
}

void stretch(Sheet& sheet, int64_t width, int64_t height) {
  const Raster source = sheet.pixels;
  if (width == source.width && height == source.height) return;
  Payload result = sheet.create(width, height, source.channels);
  sheet.ops.warp({.pixels = source, .size = source.size()},
                 {.scale_x = static_cast<float>(source.width) / static_cast<float>(width),
                  .scale_y = static_cast<float>(source.height) / static_cast<float>(height),
                  .interpolation = sheet.settings.interpolation},
                 raster_of(result), {});
  sheet.replace(std::move(result));
}

void fit(Sheet& sheet, Size size) {
  const int64_t width = sheet.pixels.width;
  const int64_t height = sheet.pixels.height;
  const float across = static_cast<float>(size.width) / static_cast<float>(width);
  const float down = static_cast<float>(size.height) / static_cast<float>(height);
  stretch(sheet, down < across ? width * size.height / height : size.width,
          across < down ? height * size.width / width : size.height);
  // As in unpaper, a sheet that is as wide as asked is not padded to the height.
  if (sheet.pixels.width == size.width) return;
  const Payload fitted = sheet.image;
  start_empty(sheet, size.width, size.height, sheet.pixels.channels);
  center_in(sheet, raster_of(fitted), sheet.pixels.bounds());
}

/// Takes the frame's own buffer as the sheet if it needs no change and nobody else can see it.
bool adopt(Sheet& sheet, const InputPage& page, Size size, int channels) {
  const Raster pixels = raster_of(page.frame->payload);
  const bool fits =
      pixels.width == size.width && pixels.height == size.height && pixels.channels == channels;
  if (!fits || page.blank || sheet.settings.pre.rotation != 0) return false;
  if (Payload own = sheet.ops.take_over(page.frame); own.buffer) {
    sheet.replace(std::move(own));
  } else {
    sheet.replace(sheet.create(size.width, size.height, channels));
    sheet.ops.copy(pixels, sheet.pixels);
  }
  return true;
}

}  // namespace

void assemble(Sheet& sheet, std::span<const InputPage> pages) {
  const Settings& settings = sheet.settings;
  const int count = static_cast<int>(pages.size());
  int channels = settings.mask_color.is_gray() ? 1 : 3;
  for (const InputPage& page : pages) {
    if (!page.blank) channels = std::max(channels, raster_of(page.frame->payload).channels);
  }
  Size first = raster_of(leading_page(pages).frame->payload).size();
  if (settings.pre.rotation != 0) std::swap(first.width, first.height);
  const Size size{side_or(settings.sheet_size.width, first.width * count),
                  side_or(settings.sheet_size.height, first.height)};
  if (count == 1 && adopt(sheet, pages[0], size, channels)) return;

  start_empty(sheet, size.width, size.height, channels);
  for (int slot = 0; slot < count; ++slot) {
    if (pages[slot].blank) continue;
    const Payload page = turned(sheet, pages[slot].frame->payload, settings.pre.rotation);
    center_in(sheet, raster_of(page),
              rect_at({size.width * slot / count, 0}, {size.width / count, size.height}));
  }
}

const InputPage& leading_page(std::span<const InputPage> pages) {
  const auto real = std::ranges::find(pages, false, &InputPage::blank);
  return real != pages.end() ? *real : pages.front();
}

void mirror_and_shift(Sheet& sheet, const Reshaping& reshaping) {
  if (const auto [across, down] = reshaping.mirror; across || down) {
    Payload mirrored = sheet.ops.create(sheet.pixels.size(), sheet.pixels.channels);
    sheet.ops.reorient(sheet.pixels, raster_of(mirrored), {.flip_x = across, .flip_y = down});
    sheet.replace(std::move(mirrored));
  }
  sheet.move(sheet.pixels.bounds(), reshaping.shift);
}

void turn(Sheet& sheet, int degrees) { sheet.replace(turned(sheet, sheet.image, degrees)); }

void resize(Sheet& sheet, const Reshaping& reshaping) {
  const auto zoomed = [&](int given, int current) {
    return static_cast<int64_t>(static_cast<float>(side_or(given, current)) * reshaping.zoom);
  };
  stretch(sheet, zoomed(reshaping.stretch.width, sheet.pixels.width),
          zoomed(reshaping.stretch.height, sheet.pixels.height));
  fit(sheet, {side_or(reshaping.size.width, sheet.pixels.width),
              side_or(reshaping.size.height, sheet.pixels.height)});
}

std::vector<Payload> cut_pages(Sheet& sheet, OutputType type) {
  const int count = sheet.settings.output_pages;
  const int channels = type == OutputType::Color ? 3 : 1;
  if (count == 1 && type != OutputType::Bilevel && channels == sheet.pixels.channels) {
    return {sheet.ops.sendable(sheet.image)};
  }
  const Size size{sheet.pixels.width / count, sheet.pixels.height};
  std::vector<Payload> pages;
  for (int page = 0; page < count; ++page) {
    const Payload image = sheet.create(size.width, size.height, channels);
    const Raster source = sheet.part(rect_at({size.width * page, 0}, size));
    if (type == OutputType::Bilevel) {
      sheet.ops.threshold(source, raster_of(image), sheet.settings.black_level);
    } else {
      sheet.ops.copy(source, raster_of(image));
    }
    pages.push_back(sheet.ops.sendable(image));
  }
  return pages;
}

}  // namespace framelane::scan
