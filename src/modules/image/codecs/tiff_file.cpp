#include "modules/image/codecs/tiff_file.h"

#include <algorithm>
#include <cstdio>
#include <new>

namespace framelane::codecs {

TiffFile::TiffFile(Bytes input) : input_(input) { open("r"); }

TiffFile::TiffFile(OutputBuffer& output, ByteOrder order, bool big) : output_(&output) {
  if (order == ByteOrder::Big) {
    open(big ? "wb8" : "wb");
  } else {
    open(big ? "wl8" : "wl");
  }
}

TiffFile::~TiffFile() {
  if (tiff_ != nullptr) TIFFClose(tiff_);
}

Bytes TiffFile::block(uint32_t tag) const {
  uint32_t size = 0;
  const uint8_t* data = nullptr;
  return TIFFGetField(tiff_, tag, &size, &data) != 0 ? Bytes(data, size) : Bytes();
}

void TiffFile::open(const char* mode) {
  TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
  if (options == nullptr) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options, [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  const auto close = [](thandle_t) { return 0; };
  const auto size = [](thandle_t handle) -> toff_t { return of(handle).content().size(); };
  const auto unmap = [](thandle_t, void*, toff_t) {};
  tiff_ =
      TIFFClientOpenExt("TIFF", mode, this, read, write, seek, close, size, map, unmap, options);
  TIFFOpenOptionsFree(options);
}

tmsize_t TiffFile::read(thandle_t handle, void* to, tmsize_t size) {
  TiffFile& file = of(handle);
  const Bytes content = file.content();
  if (file.position_ >= content.size()) return 0;
  const size_t count = std::min<size_t>(size, content.size() - file.position_);
  std::memcpy(to, &content[file.position_], count);
  file.position_ += count;
  return static_cast<tmsize_t>(count);
}

tmsize_t TiffFile::write(thandle_t handle, void* from, tmsize_t size) {
  TiffFile& file = of(handle);
  if (file.output_ == nullptr) return 0;
  file.output_->write_at(file.position_, Bytes(static_cast<const uint8_t*>(from), size));
  file.position_ += size;
  return size;
}

toff_t TiffFile::seek(thandle_t handle, toff_t offset, int origin) {
  TiffFile& file = of(handle);
  if (origin == SEEK_CUR) offset += file.position_;
  if (origin == SEEK_END) offset += file.content().size();
  return file.position_ = offset;
}

int TiffFile::map(thandle_t handle, void** base, toff_t* size) {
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
