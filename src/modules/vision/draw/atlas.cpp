#include "modules/vision/draw/atlas.h"

#include <fmt/core.h>
#include <fontconfig/fontconfig.h>
#include <raqm.h>

#include <algorithm>
#include <new>
#include <span>

#include "framelane/diagnostic.h"
#include "modules/vision/draw/fonts.h"

namespace framelane::draw {
namespace {

constexpr size_t kMostMaskBytes = size_t{256} << 20;
/// Fits glyphs to the rows of pixels but not to the columns, and so keeps their shapes.
constexpr int kLoadFlags = FT_LOAD_TARGET_LIGHT | FT_LOAD_NO_BITMAP;

/// From FreeType's 64ths.
int to_pixels(int64_t length) { return static_cast<int>((length + 32) >> 6); }

/// Bytes that are not UTF-8 become the replacement character, and control characters spaces.
std::u32string decode(std::string_view text, size_t most_characters) {
  std::u32string characters;
  while (!text.empty()) {
    if (characters.size() == most_characters) {
      characters.back() = U'…';
      break;
    }
    FcChar32 character = 0;
    const int used = FcUtf8ToUcs4(reinterpret_cast<const FcChar8*>(text.data()), &character,
                                  static_cast<int>(std::min<size_t>(text.size(), 4)));
    if (used <= 0 || character > 0x10FFFF) character = 0xFFFD;
    characters += character < U' ' ? U' ' : static_cast<char32_t>(character);
    text.remove_prefix(std::max(used, 1));
  }
  return characters;
}

class AtlasBuilder {
 public:
  AtlasBuilder(Fonts& fonts, int size) : fonts_(fonts), size_(size) { fonts.set_size(size); }

  /// Raqm orders and shapes the text, so scripts that join or run leftwards come out right.
  void add(const std::u32string& text) {
    Phrase& phrase = phrases_.emplace_back(Phrase{static_cast<int>(sprites_.size()), 0, 0});
    if (text.empty()) return;
    const std::unique_ptr<raqm_t, decltype(&raqm_destroy)> line(raqm_create(), raqm_destroy);
    const std::vector<uint32_t> characters(text.begin(), text.end());
    if (!raqm_set_text(line.get(), characters.data(), characters.size())) throw std::bad_alloc();
    for (size_t i = 0; i < text.size(); ++i) {
      FT_Face face = fonts_.find(text[i]);
      raqm_set_freetype_face_range(line.get(), face != nullptr ? face : fonts_.main(), i, 1);
    }
    if (!raqm_layout(line.get())) throw Error("E570", "a label cannot be typeset in this font");
    size_t count = 0;
    const raqm_glyph_t* glyphs = raqm_get_glyphs(line.get(), &count);
    int64_t pen = 0;
    for (const raqm_glyph_t& glyph : std::span(glyphs, count)) {
      Sprite sprite = render(glyph.ftface, glyph.index);
      sprite.left += to_pixels(pen + glyph.x_offset);
      sprite.top -= to_pixels(glyph.y_offset);
      if (sprite.width > 0) sprites_.push_back(sprite);
      pen += glyph.x_advance;
    }
    phrase.sprite_count = static_cast<int>(sprites_.size()) - phrase.first_sprite;
    phrase.width = to_pixels(pen);
  }

  Atlas finish() const {
    Atlas atlas{.phrase_count = static_cast<int>(phrases_.size()),
                .sprite_count = static_cast<int>(sprites_.size()),
                .most_sprites = std::ranges::max(phrases_, {}, &Phrase::sprite_count).sprite_count,
                .size = size_};
    const auto append = [&](const auto& items) {
      const auto* first = reinterpret_cast<const uint8_t*>(items.data());
      atlas.bytes.insert(atlas.bytes.end(), first, first + std::span(items).size_bytes());
    };
    append(phrases_);
    append(sprites_);
    append(masks_);
    return atlas;
  }

 private:
  /// A glyph that is damaged is left blank.
  Sprite render(FT_Face face, unsigned glyph) {
    const auto [entry, is_new] = rendered_.try_emplace({face, glyph});
    if (!is_new || FT_Load_Glyph(face, glyph, kLoadFlags | FT_LOAD_RENDER) != 0) {
      return entry->second;
    }
    const FT_Bitmap& bitmap = face->glyph->bitmap;
    if (bitmap.pixel_mode != FT_PIXEL_MODE_GRAY) return entry->second;
    if (masks_.size() + size_t{bitmap.width} * bitmap.rows > kMostMaskBytes) {
      throw Error("E574",
                  fmt::format("at {} pixels, the labels' glyphs take more than the limit of {} MiB",
                              size_, kMostMaskBytes >> 20),
                  "Set a smaller font_size.");
    }
    entry->second = {static_cast<int>(masks_.size()), face->glyph->bitmap_left,
                     -face->glyph->bitmap_top, static_cast<int>(bitmap.width),
                     static_cast<int>(bitmap.rows)};
    for (int y = 0; y < entry->second.height; ++y) {
      const unsigned char* row = bitmap.buffer + y * bitmap.pitch;
      masks_.insert(masks_.end(), row, row + bitmap.width);
    }
    return entry->second;
  }

  Fonts& fonts_;
  const int size_;
  std::vector<Phrase> phrases_;
  std::vector<Sprite> sprites_;
  std::vector<uint8_t> masks_;
  std::map<std::pair<FT_Face, unsigned>, Sprite> rendered_;
};

}  // namespace

Lettering Atlas::at(const uint8_t* address) const {
  const uint8_t* sprites = address + phrase_count * sizeof(Phrase);
  return {reinterpret_cast<const Phrase*>(address),
          reinterpret_cast<const Sprite*>(sprites),
          sprites + sprite_count * sizeof(Sprite),
          phrase_count,
          most_sprites,
          size};
}

Typesetter::Typesetter(const std::string& font, const std::vector<std::string>& names)
    : fonts_(std::make_unique<Fonts>(font)) {
  set_names(names);
}

void Typesetter::set_names(const std::vector<std::string>& names, size_t most_characters) {
  if (!has_font()) return;
  phrases_.clear();
  missing_.clear();
  constexpr std::u32string_view kSigns = U"0123456789% #";
  static_assert(kSigns.size() == Lettering::kFirstName && kSigns[Lettering::kPercent] == U'%');
  for (const char32_t sign : kSigns) phrases_.emplace_back(1, sign);
  for (const std::string& name : names) phrases_.push_back(decode(name, most_characters));
  // This also opens every stand-in, before any size is set.
  for (const std::u32string& phrase : phrases_) {
    for (const char32_t character : phrase) {
      if (fonts_->find(character) == nullptr && missing_.find(character) == std::u32string::npos) {
        missing_ += character;
      }
    }
  }
}

Typesetter::~Typesetter() = default;

bool Typesetter::has_font() const { return fonts_->main() != nullptr; }

Atlas Typesetter::set(int size) {
  AtlasBuilder builder(*fonts_, size);
  for (const std::u32string& phrase : phrases_) builder.add(phrase);
  return builder.finish();
}

}  // namespace framelane::draw
