#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "modules/vision/draw/kernel/lettering.h"

namespace framelane::draw {

class Fonts;

/// A Lettering's phrases, sprites and masks as one run of bytes, which can be copied anywhere.
struct Atlas {
  std::vector<uint8_t> bytes;
  int phrase_count = 0;
  int sprite_count = 0;
  int most_sprites = 0;
  int size = 0;

  /// For a copy of `bytes` at `address`.
  Lettering at(const uint8_t* address) const;
};

/// Typesets names, with the digits and signs that captions need. Not thread-safe.
class Typesetter {
 public:
  static constexpr size_t kMostCharacters = 64;

  /// `font` is as for Fonts, and the names are UTF-8. Throws Error.
  Typesetter(const std::string& font, const std::vector<std::string>& names);
  ~Typesetter();

  /// Replaces the names. One of over `most_characters` ends in an ellipsis.
  void set_names(const std::vector<std::string>& names, size_t most_characters = kMostCharacters);
  bool has_font() const;
  /// Those that no font has, which show as the font's empty box.
  const std::u32string& missing_characters() const { return missing_; }
  /// For an em of `size` pixels. Needs a font. Throws Error if the glyphs take too much memory.
  Atlas set(int size);

 private:
  std::unique_ptr<Fonts> fonts_;
  std::vector<std::u32string> phrases_;
  std::u32string missing_;
};

}  // namespace framelane::draw
