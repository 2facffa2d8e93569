// From records to primitives. This file compiles under NVRTC and for the host.
//
// Every record has the same number of slots, some of them empty, so each primitive is a function
// of its index alone. They are painted in order: all trails, all figures, then all captions, each
// from the last record to the first, so that the best ends on top.
#ifndef FRAMELANE_DRAW_SCENE_H
#define FRAMELANE_DRAW_SCENE_H

#ifndef __CUDACC__
#include "modules/vision/draw/kernel/lettering.h"
#include "modules/vision/draw/kernel/trail.h"
#endif

namespace framelane::draw {

/// Records, with the offsets of the fields that are drawn.
struct Records {
  static constexpr int kAbsent = -1;

  const unsigned char* first;
  const unsigned* counted;      ///< Their number; null if they fill their room.
  const kernel::Trail* trails;  ///< One for each record; null if there are none.
  int room;
  int size;
  int box;  ///< x1, y1, x2, y2.
  int score;
  int class_id;
  int id;      ///< Of a track.
  int points;  ///< Rows of x, y and a confidence or, in a mesh, a depth.
  int point_count;
  bool is_mesh;

  FL_FN bool are_tracks() const { return id != kAbsent; }
  FL_FN int count() const {
    return counted != nullptr && *counted < unsigned(room) ? int(*counted) : room;
  }
  template <class T>
  FL_FN const T* field(int record, int offset) const {
    return reinterpret_cast<const T*>(first + 1LL * record * size + offset);
  }
};

/// A colour, and one that can be read on it.
struct Swatch {
  Ink ink;
  Ink text;
};

/// A line between two points of a record.
struct Limb {
  static constexpr short kOwnColour = -1;

  short from;
  short to;
  short swatch;
};

/// How records look on pictures of one format.
struct Look {
  static constexpr int kSwatches = 20;
  static constexpr int kMostLimbs = 128;

  Swatch swatches[kSwatches];  ///< By id or else by class, in turn.
  Ink white;
  Limb limbs[kMostLimbs];
  int limb_count;
  int stroke;  ///< In pixels.
  int trail_segments;
  float least_confidence;
  bool shows_boxes;
  bool shows_points;
  bool shows_ids;
  bool shows_names;
  bool shows_scores;
};

struct Scene {
  Records records;
  Look look;
  Lettering lettering;
  int width;
  int height;

  /// The slots of one record.
  FL_FN int slots() const { return look.trail_segments + figure_slots() + caption_slots(); }

  /// `index` is below `count * slots()`, and `count` is that of the records.
  FL_FN Primitive primitive(int index, int count) const {
    const int segments = look.trail_segments;
    if (index < count * segments) return trail(count - 1 - index / segments, index % segments);
    index -= count * segments;
    const int figures = count * figure_slots();
    if (index < figures) return figure(count - 1 - index / figure_slots(), index % figure_slots());
    index -= figures;
    return caption(count - 1 - index / caption_slots(), index % caption_slots());
  }

 private:
  struct Box {
    Point low;
    Point high;
  };

  FL_FN int figure_slots() const {
    return 1 + look.limb_count + (look.shows_points ? records.point_count : 0);
  }

  /// The plate, a name, and a sprite for each other phrase.
  FL_FN int caption_slots() const {
    return lettering.phrase_count > 0 ? 1 + lettering.most_sprites + Caption::kMostPhrases : 0;
  }

  FL_FN int class_of(int record) const {
    return records.class_id != Records::kAbsent ? *records.field<int>(record, records.class_id) : 0;
  }

  FL_FN unsigned id_of(int record) const { return *records.field<unsigned>(record, records.id); }

  FL_FN const Swatch& swatch_of(int record) const {
    const unsigned turn = records.are_tracks() ? id_of(record) - 1 : unsigned(class_of(record));
    return look.swatches[turn % Look::kSwatches];
  }

  FL_FN Primitive trail(int record, int slot) const {
    return trail_segment(records.trails[record], look.trail_segments - 1 - slot,
                         look.trail_segments, float(look.stroke), swatch_of(record).ink);
  }

  /// The outer edge of the stroke: on whole pixels, to be sharp, and within the picture, to show.
  FL_FN Box outline_of(int record) const {
    const float* box = records.field<float>(record, records.box);
    const auto snap = [](float position, int limit) {
      return floorf(smaller(larger(position, 0.0F), float(limit)) + 0.5F);
    };
    const float half = float(look.stroke) / 2;
    return {{snap(box[0] - half, width), snap(box[1] - half, height)},
            {snap(box[2] + half, width), snap(box[3] + half, height)}};
  }

  /// Whether the point is to be drawn.
  FL_FN bool find_point(int record, int index, Point& point) const {
    const float* row = records.field<float>(record, records.points) + 3 * index;
    point = {row[0], row[1]};
    return within_reach(row[0]) == row[0] && within_reach(row[1]) == row[1] &&
           (records.is_mesh || row[2] >= look.least_confidence);
  }

  FL_FN Primitive figure(int record, int slot) const {
    const Box box = outline_of(record);
    const Ink own = swatch_of(record).ink;
    const auto stroke = float(look.stroke);
    if (slot == 0) {
      if (!look.shows_boxes) return {};
      const float inset = stroke / 2;
      return make_rectangle({box.low.x + inset, box.low.y + inset},
                            {box.high.x - inset, box.high.y - inset}, stroke, stroke, own);
    }
    // Lines and dots thin out on a small figure, which they would otherwise hide.
    const float extent = larger(box.high.x - box.low.x, box.high.y - box.low.y);
    const float line = larger(smaller(stroke * 1.25F, extent / (records.is_mesh ? 150 : 60)), 1.0F);
    Point from{};
    Point to{};
    if (slot <= look.limb_count) {
      const Limb& limb = look.limbs[slot - 1];
      if (!find_point(record, limb.from, from) || !find_point(record, limb.to, to)) return {};
      return make_line(from, to, line,
                       limb.swatch == Limb::kOwnColour ? own : look.swatches[limb.swatch].ink);
    }
    if (!find_point(record, slot - 1 - look.limb_count, from)) return {};
    if (!records.is_mesh) return make_disc(from, 0.75F * line + 0.5F, look.white);
    Ink faint = look.white;
    faint.opacity = static_cast<unsigned short>(smaller(extent, 200.0F));
    return make_disc(from, 0.6F * line, faint);
  }

  FL_FN Caption caption_of(int record) const {
    Caption text{};
    if (look.shows_ids) {
      text.add(Lettering::kNumberSign);
      text.add_number(id_of(record));
    }
    const int class_id = class_of(record);
    if (look.shows_names && class_id >= 0) {
      if (class_id < lettering.phrase_count - Lettering::kFirstName &&
          lettering.phrases[Lettering::kFirstName + class_id].sprite_count > 0) {
        text.start_word();
        text.add(Lettering::kFirstName + class_id);
      } else if (records.class_id != Records::kAbsent) {
        text.start_word();
        text.add_number(unsigned(class_id));
      }
    }
    if (look.shows_scores && records.score != Records::kAbsent) {
      const float score = kernel::saturate(*records.field<float>(record, records.score));
      text.start_word();
      text.add_number(unsigned(floorf(score * 100 + 0.5F)));
      text.add(Lettering::kPercent);
    }
    return text;
  }

  /// A plate that stands on the box, or hangs in it where there is no room, then its letters.
  FL_FN Primitive caption(int record, int slot) const {
    const Caption text = caption_of(record);
    if (text.count == 0) return {};
    const Box box = outline_of(record);
    const int margin = (lettering.size + 1) / 3;
    const int plate_width = text.width(lettering) + 2 * margin;
    const int plate_height = (lettering.size * 11 + 4) / 8;
    const int above = int(box.low.y) + look.stroke - plate_height;
    const int top = above >= 0 ? above : int(box.low.y);
    const int left = kernel::clamp(width - plate_width, 0, int(box.low.x));
    const Swatch& swatch = swatch_of(record);
    if (slot > 0) {
      const int baseline = top + (lettering.size * 33 + 16) / 32;
      return text.sprite(lettering, slot - 1, left + margin, baseline, swatch.text);
    }
    return make_rectangle({float(left), float(top)},
                          {float(left + plate_width), float(top + plate_height)},
                          float(lettering.size) / 5, 0, swatch.ink);
  }
};

}  // namespace framelane::draw

#endif
