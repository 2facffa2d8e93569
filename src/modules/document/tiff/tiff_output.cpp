#include "modules/document/tiff/tiff_output.h"

#include <algorithm>

#include "modules/document/tiff/tiff_page.h"

namespace framelane::document {
namespace {

void join_pages(std::span<const Extent> pictures, const Spool& spool, const Spool& joined) {
  const codecs::TiffFile to(joined.descriptor(), spool.size() > kLargestClassicTiff ? "wl8" : "wl");
  if (to.get() == nullptr) throw_unwritable(to);
  for (size_t position = 0; position < pictures.size(); ++position) {
    const std::vector<uint8_t> bytes = spool.read(pictures[position]);
    const codecs::TiffFile from(bytes);
    if (from.get() == nullptr) throw_damaged_tiff(from.error());
    TIFFSetField(to.get(), TIFFTAG_SUBFILETYPE, FILETYPE_PAGE);
    if (pictures.size() <= UINT16_MAX) {
      TIFFSetField(to.get(), TIFFTAG_PAGENUMBER, static_cast<int>(position),
                   static_cast<int>(pictures.size()));
    }
    copy_tiff_page(from, to, Strips::AsStored);
  }
}

}  // namespace

void write_tiff(std::span<const Extent> pictures, const Spool& spool, OutputFile& file) {
  if (pictures.size() == 1) return file.write(as_text(spool.read(pictures[0])));
  // libtiff goes back in the file, which a pipe would not allow.
  const Spool joined;
  join_pages(pictures, spool, joined);
  constexpr uint64_t kChunkBytes = uint64_t{1} << 20;
  const uint64_t size = joined.size();
  for (uint64_t offset = 0; offset < size; offset += kChunkBytes) {
    file.write(as_text(joined.read({offset, std::min(kChunkBytes, size - offset)})));
  }
}

}  // namespace framelane::document
