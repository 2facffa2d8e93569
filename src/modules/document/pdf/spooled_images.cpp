#include "modules/document/pdf/spooled_images.h"

#include <fmt/core.h>

#include <qpdf/Pipeline.hh>

#include "core/output_file.h"

namespace framelane::document {

PageImage SpooledImages::add(const Extent& file) {
  const PdfPicture picture = to_pdf_picture(spool_.read(file));
  has_wide_samples_ = has_wide_samples_ || picture.bits > 8;
  Object stream = pdf_.newStream();
  stream.replaceDict(Object::parse(
      fmt::format("<< /Type /XObject /Subtype /Image /Width {} /Height {} /BitsPerComponent {} >>",
                  picture.width, picture.height, picture.bits)));
  stream.getDict().replaceKey("/ColorSpace", color_space(picture));
  const auto provide = [&spool = spool_, file](::Pipeline* output) {
    const std::vector<uint8_t> data = to_pdf_picture(spool.read(file)).data;
    output->write(data.data(), data.size());
    output->finish();
  };
  stream.replaceStreamData(
      provide, Object::newName(picture.filter),
      picture.parameters.empty() ? Object::newNull() : Object::parse(picture.parameters));
  stream.setFilterOnWrite(false);
  return {stream, picture.width, picture.height, picture.dpi_x, picture.dpi_y};
}

Object SpooledImages::color_space(const PdfPicture& picture) {
  if (picture.profile.empty()) {
    return Object::newName(picture.components == 1 ? "/DeviceGray" : "/DeviceRGB");
  }
  const auto [space, is_new] = spaces_by_profile_.try_emplace(picture.profile);
  if (!is_new) return space->second;
  Object profile = pdf_.newStream(std::string(as_text(picture.profile)));
  profile.getDict().replaceKey("/N", Object::newInteger(picture.components));
  if (picture.profile_is_deflated) {
    profile.getDict().replaceKey("/Filter", Object::newName("/FlateDecode"));
  }
  space->second =
      pdf_.makeIndirectObject(Object::newArray({Object::newName("/ICCBased"), profile}));
  return space->second;
}

}  // namespace framelane::document
