#include "modules/vision/draw/fonts.h"

#include <fmt/core.h>
#include <fontconfig/fontconfig.h>

#include <algorithm>
#include <filesystem>
#include <new>

#include "core/text.h"
#include "framelane/diagnostic.h"

namespace framelane::draw {
namespace {

namespace fs = std::filesystem;
using Pattern = std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)>;

/// A hyphen would start a size.
constexpr const char* kSystemFont = "sans\\-serif:medium";
constexpr std::string_view kGenericFamilies[] = {"sans", "sans-serif", "serif", "mono",
                                                 "monospace"};
constexpr std::string_view kExtensions[] = {".ttf", ".otf",  ".ttc",  ".otc",
                                            ".pfb", ".woff", ".woff2"};

const FcChar8* utf8(const std::string& text) {
  return reinterpret_cast<const FcChar8*>(text.c_str());
}

bool names_file(const std::string& name) {
  std::error_code ignored;
  return name.find('/') != std::string::npos || fs::is_regular_file(name, ignored) ||
         std::ranges::count(kExtensions, lower_case(fs::path(name).extension().string())) > 0;
}

std::string with_plain_hyphens(const std::string& name) {
  std::string escaped;
  for (const char letter : name) escaped += letter == '-' ? "\\-" : std::string(1, letter);
  return escaped;
}

/// fontconfig answers any name with some font, so a misspelt one has to be caught beforehand.
bool is_installed(const std::string& family) {
  if (std::ranges::count(kGenericFamilies, lower_case(family)) > 0) return true;
  const Pattern wanted(FcPatternCreate(), FcPatternDestroy);
  FcPatternAddString(wanted.get(), FC_FAMILY, utf8(family));
  const std::unique_ptr<FcFontSet, decltype(&FcFontSetDestroy)> found(
      FcFontList(nullptr, wanted.get(), nullptr), FcFontSetDestroy);
  return found && found->nfont > 0;
}

}  // namespace

Fonts::Fonts(const std::string& name) : pattern_(kSystemFont) {
  FT_Library library = nullptr;
  if (FT_Init_FreeType(&library) != 0) throw std::bad_alloc();
  library_.reset(library);

  if (name.empty()) {
    main_ = open_installed('0');
  } else if (names_file(name)) {
    std::error_code ignored;
    const bool exists = fs::is_regular_file(name, ignored);
    if (exists) main_ = open(name, 0);
    if (main_ != nullptr) return;
    throw Error("E570",
                fmt::format("the font '{}' {}", name,
                            exists ? "cannot be read as a font with outlines" : "is not a file"),
                "Give a TrueType or OpenType file, or the name of an installed family.");
  } else {
    pattern_ = with_plain_hyphens(name);
    if (is_installed(name.substr(0, name.find(':')))) main_ = open_installed(0);
    if (main_ != nullptr) return;
    throw Error("E570", fmt::format("the font '{}' is not installed", name),
                "`fc-list : family` shows those that are. A font's file can be given too.");
  }
}

FT_Face Fonts::find(char32_t character) {
  if (FT_Get_Char_Index(main_, character) != 0) return main_;
  const auto [entry, is_new] = stand_ins_.try_emplace(character);
  if (is_new) {
    FT_Face face = open_installed(character);
    if (face != nullptr && FT_Get_Char_Index(face, character) != 0) entry->second = face;
  }
  return entry->second;
}

void Fonts::set_size(int pixels) {
  for (const auto& [file, face] : faces_) {
    if (face != nullptr) FT_Set_Pixel_Sizes(face, 0, pixels);
  }
}

FT_Face Fonts::open(const std::string& path, int index) {
  const auto [entry, is_new] = faces_.try_emplace({path, index});
  FT_Face face = nullptr;
  if (is_new && FT_New_Face(library_.get(), path.c_str(), index, &face) == 0 &&
      FT_IS_SCALABLE(face)) {
    entry->second = face;
  }
  return entry->second;
}

FT_Face Fonts::open_installed(char32_t character) {
  const Pattern wanted(FcNameParse(utf8(pattern_)), FcPatternDestroy);
  if (!wanted) return nullptr;
  FcPatternAddBool(wanted.get(), FC_OUTLINE, FcTrue);
  FcPatternAddBool(wanted.get(), FC_COLOR, FcFalse);
  if (character != 0) {
    const std::unique_ptr<FcCharSet, decltype(&FcCharSetDestroy)> characters(FcCharSetCreate(),
                                                                             FcCharSetDestroy);
    FcCharSetAddChar(characters.get(), character);
    FcPatternAddCharSet(wanted.get(), FC_CHARSET, characters.get());
  }
  FcConfigSubstitute(nullptr, wanted.get(), FcMatchPattern);
  FcDefaultSubstitute(wanted.get());
  FcResult result = FcResultNoMatch;
  const Pattern found(FcFontMatch(nullptr, wanted.get(), &result), FcPatternDestroy);
  FcChar8* path = nullptr;
  if (!found || FcPatternGetString(found.get(), FC_FILE, 0, &path) != FcResultMatch) return nullptr;
  int index = 0;
  FcPatternGetInteger(found.get(), FC_INDEX, 0, &index);
  return open(reinterpret_cast<const char*>(path), index);
}

}  // namespace framelane::draw
