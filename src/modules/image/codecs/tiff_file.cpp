#include "modules/image/codecs/tiff_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <new>

#include "modules/image/codecs/exif.h"
#include "modules/image/codecs/policy.h"

namespace framelane::codecs {

TiffFile::TiffFile(Bytes input) : input_(input) { open("r"); }

TiffFile::TiffFile(OutputBuffer& output, ByteOrder order, bool big) : output_(&output) {
  if (order == ByteOrder::Big) {
    open(big ? "wb8" : "wb");
  } else {
    open(big ? "wl8" : "wl");
  }
}

TiffFile::TiffFile(int descriptor, const char* mode) : descriptor_(descriptor) { open(mode); }

TiffFile::~TiffFile() {
  if (tiff_ != nullptr) TIFFClose(tiff_);
}

Bytes TiffFile::block(uint32_t tag) const {
  uint32_t size = 0;
  const uint8_t* data = nullptr;
  return TIFFGetField(tiff_, tag, &size, &data) != 0 ? Bytes(data, size) : Bytes();
}

double TiffFile::dpi(uint32_t tag) const {
  const auto unit = field<uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  const double value = field<float>(tag, 0);
  if (unit == RESUNIT_NONE || !std::isfinite(value)) return 0;
  return unit == RESUNIT_CENTIMETER ? value * 2.54 : value;
}

void TiffFile::set_block(uint32_t tag, Bytes bytes) const {
  if (!bytes.empty()) TIFFSetField(tiff_, tag, static_cast<uint32_t>(bytes.size()), bytes.data());
}

void TiffFile::set_metadata(const ImageMetadata& metadata) const {
  set_block(TIFFTAG_ICCPROFILE, metadata.icc);
  set_block(TIFFTAG_XMLPACKET, metadata.xmp);
  const int orientation = exif_orientation(metadata.exif);
  if (orientation != 1) TIFFSetField(tiff_, TIFFTAG_ORIENTATION, orientation);
  if (has_resolution(metadata)) {
    TIFFSetField(tiff_, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    TIFFSetField(tiff_, TIFFTAG_XRESOLUTION, metadata.dpi_x);
    TIFFSetField(tiff_, TIFFTAG_YRESOLUTION, metadata.dpi_y);
  }
}

uint64_t TiffFile::size() const {
  if (descriptor_ < 0) return content().size();
  struct stat status {};
  return fstat(descriptor_, &status) == 0 ? status.st_size : 0;
}

void TiffFile::open(const char* mode) {
  TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
  if (options == nullptr) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options, [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  const auto close = [](thandle_t) { return 0; };
  const auto size = [](thandle_t handle) -> toff_t { return of(handle).size(); };
  const auto unmap = [](thandle_t, void*, toff_t) {};
  tiff_ =
      TIFFClientOpenExt("TIFF", mode, this, read, write, seek, close, size, map, unmap, options);
  TIFFOpenOptionsFree(options);
}

tmsize_t TiffFile::advance(tmsize_t count) {
  if (count < 0) system_error_ = errno;
  position_ += std::max<tmsize_t>(count, 0);
  return count;
}

tmsize_t TiffFile::read(thandle_t handle, void* to, tmsize_t size) {
  TiffFile& file = of(handle);
  if (file.descriptor_ >= 0) {
    return file.advance(pread(file.descriptor_, to, size, static_cast<off_t>(file.position_)));
  }
  const Bytes content = file.content();
  if (file.position_ >= content.size()) return 0;
  const size_t count = std::min<size_t>(size, content.size() - file.position_);
  std::memcpy(to, &content[file.position_], count);
  return file.advance(static_cast<tmsize_t>(count));
}

tmsize_t TiffFile::write(thandle_t handle, void* from, tmsize_t size) {
  TiffFile& file = of(handle);
  if (file.descriptor_ >= 0) {
    // Only the call after a partial write tells why.
    for (tmsize_t done = 0, count = 0; done < size; done += count) {
      count = file.advance(pwrite(file.descriptor_, static_cast<const char*>(from) + done,
                                  size - done, static_cast<off_t>(file.position_)));
      if (count <= 0) return -1;
    }
    return size;
  }
  if (file.output_ == nullptr) return 0;
  file.output_->write_at(file.position_, Bytes(static_cast<const uint8_t*>(from), size));
  return file.advance(size);
}

toff_t TiffFile::seek(thandle_t handle, toff_t offset, int origin) {
  TiffFile& file = of(handle);
  if (origin == SEEK_CUR) offset += file.position_;
  if (origin == SEEK_END) offset += file.size();
  return file.position_ = offset;
}

int TiffFile::map(thandle_t handle, void** base, toff_t* size) {
  if (of(handle).descriptor_ >= 0) return 0;
  // libtiff maps only files that it reads, and never writes to the mapping.
  *base = const_cast<uint8_t*>(of(handle).input_.data());
  *size = of(handle).input_.size();
  return 1;
}

int TiffFile::on_error(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format,
                       va_list arguments) {
  TiffFile& file = of(handle);
  if (!file.has_error()) std::vsnprintf(file.error_.data(), file.error_.size(), format, arguments);
  return 1;
}

}  // namespace framelane::codecs
