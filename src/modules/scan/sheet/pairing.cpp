#include "modules/scan/sheet/pairing.h"

#include <map>
#include <utility>

namespace framelane::scan {
namespace {

class PairingStep final : public Step {
 public:
  explicit PairingStep(NumberList blank_pages) : blank_pages_(std::move(blank_pages)) {}

  StepTraits traits() const override {
    return {.kind = StepKind::Serial, .cheap = true, .keeps_frames = true, .takes_opaque = true};
  }

  void process(Frame frame, StepContext& context) override {
    Stream& stream = streams_[frame->info.stream];
    if (!frame->info.opaque) return take_page(stream, std::move(frame), context);
    end_sheet(stream, nullptr, context);
    FrameData untouched = *frame;
    untouched.info.index = stream.sheets++;
    context.emit(make_frame(std::move(untouched)));
  }

  void on_event(const Event& event, StepContext& context) override {
    Stream& stream = streams_[event.info.stream];
    if (event.kind == EventKind::Gap) {
      take_page(stream, nullptr, context);
    } else if (event.kind == EventKind::EndDocument || event.kind == EventKind::EndStream) {
      end_sheet(stream, nullptr, context);
    }
  }

  void finish(StepContext& context) override {
    for (auto& [id, stream] : streams_) end_sheet(stream, nullptr, context);
  }

 private:
  struct Stream {
    uint64_t pages = 0;
    uint64_t sheets = 0;
    bool sheet_is_open = false;
    Frame first;  ///< Null in an open sheet if that page failed.
  };

  /// `page` is null if it failed. Its partner then fails too, rather than make half a sheet.
  void take_page(Stream& stream, Frame page, StepContext& context) const {
    stream.pages += 1;
    if (!stream.sheet_is_open) {
      stream.sheet_is_open = true;
      stream.first = std::move(page);
      return;
    }
    if (!page || !stream.first) {
      if (const Frame partner = page ? page : std::exchange(stream.first, nullptr)) {
        context.fail(partner->info, {.code = "E741",
                                     .message = "the other page of its sheet failed",
                                     .fix = "mend that page, which is named in another error"});
      }
    }
    end_sheet(stream, page, context);
  }

  void end_sheet(Stream& stream, const Frame& second, StepContext& context) const {
    if (!std::exchange(stream.sheet_is_open, false)) return;
    const uint64_t index = stream.sheets++;
    const Frame first = std::exchange(stream.first, nullptr);
    if (!first) return;
    const uint64_t first_number = stream.pages - (second ? 1 : 0);
    FrameData sheet = *first;
    sheet.info.index = index;
    // The payload is there so that a device waits for it, and keeps it.
    sheet.attach({.name = std::string(PagePair::kAttachmentName),
                  .object = std::make_shared<PagePair>(
                      PagePair{.second = second,
                               .first_is_blank = blank_pages_.contains(first_number),
                               .second_is_blank = !second || blank_pages_.contains(stream.pages)}),
                  .payload = second ? second->payload : Payload{}});
    context.emit(make_frame(std::move(sheet)));
  }

  NumberList blank_pages_;
  std::map<uint32_t, Stream> streams_;
};

}  // namespace

std::unique_ptr<Step> make_pairing_step(NumberList blank_pages) {
  return std::make_unique<PairingStep>(std::move(blank_pages));
}

}  // namespace framelane::scan
