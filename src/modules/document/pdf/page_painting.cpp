#include "modules/document/pdf/page_painting.h"

#include <fmt/core.h>

#include <map>
#include <qpdf/QPDFPageObjectHelper.hh>

#include "framelane/diagnostic.h"

namespace framelane::document {
namespace {

class InlineImageRemover final : public Object::TokenFilter {
 public:
  void handleToken(const QPDFTokenizer::Token& token) override {
    if (token.isWord("BI")) inside_ = true;
    if (!inside_) writeToken(token);
    if (token.isWord("EI")) inside_ = false;
  }

 private:
  bool inside_ = false;
};

/// Copies resources with an empty form in place of each image, so that the content streams, which
/// may be long, need not be rewritten.
class ImageRemover {
 public:
  ImageRemover(QPDF& pdf, bool inline_images) : pdf_(pdf), inline_images_(inline_images) {}

  Object without_images(Object resources, int depth = 0) {
    Object copy = resources.isDictionary() ? resources.shallowCopy() : Object::newDictionary();
    Object objects = Object::newDictionary();
    if (Object listed = entry(resources, "/XObject"); listed.isDictionary()) {
      for (auto [name, object] : listed.getDictAsMap()) {
        const bool is_form = object.isStream() && name_of(entry(object, "/Subtype")) == "/Form";
        objects.replaceKey(name,
                           is_form && depth < kMaxFormDepth ? form(object, depth) : nothing());
      }
    }
    copy.replaceKey("/XObject", objects);
    return copy;
  }

 private:
  Object form(Object original, int depth) {
    const auto [known, is_new] = forms_.try_emplace(original.getObjGen());
    if (!is_new) return known->second;
    Object copy = known->second = original.copyStream();
    if (inline_images_) copy.addTokenFilter(std::make_shared<InlineImageRemover>());
    if (Object resources = entry(original, "/Resources"); resources.isDictionary()) {
      copy.getDict().replaceKey("/Resources", without_images(resources, depth + 1));
    }
    return copy;
  }

  Object nothing() {
    Object form = pdf_.newStream("");
    form.replaceDict(Object::parse("<< /Type /XObject /Subtype /Form /BBox [0 0 1 1] >>"));
    return form;
  }

  QPDF& pdf_;
  bool inline_images_;
  std::map<QPDFObjGen, Object> forms_;
};

std::string repeated(std::string_view text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

/// Leaves the page with its text alone, and in the first graphics state.
void keep_only_text(Object page, const TextLayer& layer) {
  QPDF& pdf = page.getQPDF();
  QPDFPageObjectHelper helper(page);
  helper.removeUnreferencedResources();
  page.replaceKey(
      "/Resources",
      ImageRemover(pdf, layer.has_inline_images).without_images(entry(page, "/Resources")));
  helper.addPageContents(pdf.newStream(repeated("q\n", layer.unmatched_restores + 1)), true);
  helper.addPageContents(pdf.newStream(repeated("\nQ", layer.unmatched_saves + 1) + '\n'), false);
  if (layer.has_inline_images) helper.addContentTokenFilter(std::make_shared<InlineImageRemover>());
}

}  // namespace

void paint_page(Object page, const Object& image, const Matrix& placement,
                const std::optional<TextLayer>& text_layer) {
  if (text_layer) {
    keep_only_text(page, *text_layer);
  } else {
    page.replaceKey("/Resources", Object::parse("<< /XObject << >> >>"));
    page.replaceKey("/Contents", Object::newArray());
  }
  // These hold the old picture, small or in an editor's own form.
  for (const char* key : {"/Thumb", "/PieceInfo"}) page.removeKey(key);

  Object resources = page.getKey("/Resources");
  int suffix = 1;
  const std::string name = resources.getUniqueResourceName("/Scan", suffix);
  resources.getKey("/XObject").replaceKey(name, image);
  const std::string painting = fmt::format("q {} cm {} Do Q\n", placement.unparse(), name);
  QPDFPageObjectHelper(page).addPageContents(page.getQPDF().newStream(painting), false);
}

void set_page_box(Object page, const Box& box) {
  page.replaceKey("/MediaBox", Object::newFromRectangle(box));
  for (const char* key : {"/CropBox", "/BleedBox", "/TrimBox", "/ArtBox"}) page.removeKey(key);
}

void drop_unused_resources(const Object& page) {
  if (!entry(entry(page, "/Resources"), "/XObject").isDictionary()) return;
  try {
    read_page_content(page, PageGeometry(page));  // qpdf's own reading has no limits.
  } catch (const Error&) {
    return;
  }
  QPDFPageObjectHelper(page).removeUnreferencedResources();
}

}  // namespace framelane::document
