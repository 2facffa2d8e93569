#include "framelane/step.h"

#include <new>

namespace framelane {

std::string_view to_string(Counter counter) {
  constexpr std::string_view kNames[] = {
      "raw_uploads",          "raw_upload_bytes",       "raw_downloads",
      "raw_download_bytes",   "encoded_uploads",        "encoded_upload_bytes",
      "encoded_downloads",    "encoded_download_bytes", "device_copies",
      "device_copy_bytes",    "kernel_launches",        "graph_launches",
      "graph_captures",       "library_calls",          "syncs",
      "record_uploads",       "record_upload_bytes",    "record_downloads",
      "record_download_bytes"};
  static_assert(std::size(kNames) == kCounterCount);
  return kNames[static_cast<size_t>(counter)];
}

bool Step::produce(StepContext& /*context*/) {
  throw std::logic_error("a step with no input must override produce()");
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): overrides take the frame over
void Step::process(Frame /*frame*/, StepContext& /*context*/) {
  throw std::logic_error("a step with an input must override process() or process_batch()");
}

void Step::process_batch(std::span<Frame> frames, StepContext& context) {
  for (Frame& frame : frames) {
    const FrameInfo info = frame->info;
    try {
      process(std::move(frame), context);
    } catch (...) {
      context.fail(info, diagnose_current_exception());
    }
  }
}

void Step::join(std::span<Frame> /*frames*/, StepContext& /*context*/) {
  throw std::logic_error("a step with JoinMode::Zip must override join()");
}

void Step::on_event(const Event& /*event*/, StepContext& /*context*/) {}

void Step::finish(StepContext& /*context*/) {}

void Step::reconfigure(std::string_view /*module_id*/, const Properties& /*properties*/) {}

bool Step::on_command(const Command& /*command*/, StepContext& /*context*/) { return false; }

Diagnostic diagnose_current_exception() {
  try {
    throw;
  } catch (const FatalError&) {
    throw;
  } catch (const Error& error) {
    return error.diagnostic();
  } catch (const std::bad_alloc&) {
    return {.code = "E801", .message = "out of HOST memory", .fix = "lower --threads"};
  } catch (const std::exception& error) {
    return {.code = "E900",
            .message = std::string("internal error: ") + error.what(),
            .fix = "this is a bug in Framelane or a plugin; please report it"};
  } catch (...) {
    return {.code = "E900", .message = "internal error: an exception of unknown type"};
  }
}

}  // namespace framelane
