// Text put together from pieces that were typeset beforehand. This file compiles under NVRTC and
// for the host.
#ifndef FRAMELANE_DRAW_LETTERING_H
#define FRAMELANE_DRAW_LETTERING_H

#ifndef __CUDACC__
#include "modules/vision/draw/kernel/primitive.h"
#endif

namespace framelane::draw {

/// A typeset piece of text, whose sprites are placed from the start of its baseline.
struct Phrase {
  int first_sprite;
  int sprite_count;
  int width;
};

/// Phrases at one size, in the memory of the device that draws. The first ten are the digits.
struct Lettering {
  static constexpr int kPercent = 10;
  static constexpr int kSpace = 11;
  static constexpr int kNumberSign = 12;
  static constexpr int kFirstName = 13;

  const Phrase* phrases;
  const Sprite* sprites;
  const unsigned char* masks;
  int phrase_count;  ///< Zero if there is no font.
  int most_sprites;  ///< In any one phrase.
  int size;          ///< Of an em, in pixels.
};

/// Phrases in a row.
struct Caption {
  /// An id and a class of ten digits each, a score of three, and the signs.
  static constexpr int kMostPhrases = 27;

  int phrases[kMostPhrases];
  int count;

  FL_FN void add(int phrase) {
    if (count < kMostPhrases) phrases[count++] = phrase;
  }

  FL_FN void start_word() {
    if (count > 0) add(Lettering::kSpace);
  }

  FL_FN void add_number(unsigned number) {
    unsigned power = 1;
    while (number / power >= 10) power *= 10;
    for (; power > 0; power /= 10) add(int(number / power % 10));
  }

  FL_FN int width(const Lettering& lettering) const {
    int sum = 0;
    for (int i = 0; i < count; ++i) sum += lettering.phrases[phrases[i]].width;
    return sum;
  }

  /// Its sprite at `index`, or nothing if it has fewer.
  FL_FN Primitive sprite(const Lettering& lettering, int index, int pen_x, int pen_y,
                         Ink ink) const {
    for (int i = 0; i < count; ++i) {
      const Phrase& phrase = lettering.phrases[phrases[i]];
      if (index < phrase.sprite_count) {
        return make_sprite(lettering.sprites[phrase.first_sprite + index], pen_x, pen_y, ink);
      }
      index -= phrase.sprite_count;
      pen_x += phrase.width;
    }
    return {};
  }
};

}  // namespace framelane::draw

#endif
