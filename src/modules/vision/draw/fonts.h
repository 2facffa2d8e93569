#pragma once

#include <ft2build.h>
#include FT_FREETYPE_H

#include <map>
#include <memory>
#include <string>
#include <utility>

namespace framelane::draw {

/// A font, and the installed ones that stand in for the characters that it lacks. Not thread-safe.
class Fonts {
 public:
  /// `name` is a file, an installed family as fontconfig spells it (`DejaVu Sans:bold`), or empty
  /// for the system's own. Throws Error if a font is named and cannot be had.
  explicit Fonts(const std::string& name);

  /// Null if no font was named and none is installed.
  FT_Face main() const { return main_; }
  /// A face that has the character; null if none does.
  FT_Face find(char32_t character);
  /// Sets the em of the faces found so far, in pixels.
  void set_size(int pixels);

 private:
  using Library = std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)>;

  /// Null unless the file has outlines.
  FT_Face open(const std::string& path, int index);
  /// The installed font that is nearest to `pattern_`, among those that have the character if any.
  FT_Face open_installed(char32_t character);

  Library library_{nullptr, FT_Done_FreeType};  ///< Owns the faces.
  std::string pattern_;
  std::map<std::pair<std::string, int>, FT_Face> faces_;
  std::map<char32_t, FT_Face> stand_ins_;
  FT_Face main_ = nullptr;
};

}  // namespace framelane::draw
