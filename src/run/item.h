#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "framelane/step.h"

namespace framelane::run {

using Clock = std::chrono::steady_clock;

/// A frame's times. They stay zero unless latency is measured.
struct Stamps {
  Clock::time_point left_source;
  Clock::time_point entered_step;
};

/// What travels between steps: a frame, or an event with an empty frame to hold its FrameInfo.
struct Item {
  Frame frame;  ///< Null only for the missing member of a zipped set.
  std::optional<EventKind> event;
  int16_t pin = 0;       ///< The output pin it left by, or the input pin it arrived at.
  bool refused = false;  ///< On its way through a step's fall-back route.
  Stamps stamps;

  static Item of(Event event) { return {make_frame({.info = std::move(event.info)}), event.kind}; }

  bool is_gap() const { return event == EventKind::Gap; }
  /// Whether it is one of its stream's frames.
  bool is_counted() const { return !event && !frame->info.auxiliary; }

  /// What it counts against a queue's budget.
  size_t bytes() const {
    size_t total = frame->payload.buffer ? frame->payload.buffer->size() : 0;
    for (const Attachment& attachment : frame->attachments) {
      const std::shared_ptr<Buffer>& buffer = attachment.payload.buffer;
      if (buffer && buffer != frame->payload.buffer) total += buffer->size();
    }
    return total;
  }
};

using Items = std::vector<Item>;

}  // namespace framelane::run
