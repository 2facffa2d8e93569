#include "modules/scan/sheet/clean_stages.h"

#include <utility>

#include "modules/scan/sheet/pairing.h"
#include "modules/scan/sheet/results.h"

namespace framelane::scan {
namespace {

/// A sheet spends most of its time waiting, so many must be in flight. An A4 one holds about 60 MB.
constexpr int kSheetsOnDevice = 32;

std::vector<InputPage> pages_of(Frame frame, const Settings& settings) {
  std::vector<InputPage> pages(settings.input_pages);
  if (settings.input_pages == 2) {
    const PagePair& pair = *frame->find<PagePair>();
    pages[0].blank = pair.first_is_blank;
    pages[1] = {pair.second, pair.second_is_blank};
  } else {
    pages[0].blank = settings.blank_pages.contains(frame->info.index + 1);
  }
  pages[0].frame = std::move(frame);
  return pages;
}

/// One sheet, for as many calls as it has to wait for its device.
class SheetJob : public std::enable_shared_from_this<SheetJob> {
 public:
  SheetJob(const Settings& settings, std::unique_ptr<PixelOps> ops, Frame frame)
      : ops_(std::move(ops)),
        pages_(pages_of(std::move(frame), settings)),
        sheet_{.settings = settings,
               .ops = *ops_,
               .findings = {.sheet = pages_[0].frame->info.index + 1}},
        cleaning_(assemble_and_clean()) {
    sheet_.waiting = cleaning_.handle();
  }

  void advance(StepContext& context) {
    ops_->attach(context);
    std::exchange(sheet_.waiting, nullptr).resume();
    if (sheet_.waiting) {
      return context.resume_when_done(
          [job = shared_from_this()](StepContext& later) { job->advance(later); });
    }
    cleaning_.rethrow_failure();
    send_results(sheet_, pages_, context);
  }

 private:
  Task assemble_and_clean() {
    assemble(sheet_, pages_);
    co_await clean(sheet_);
  }

  std::unique_ptr<PixelOps> ops_;
  std::vector<InputPage> pages_;
  Sheet sheet_;
  Task cleaning_;
};

class CleaningStep final : public Step {
 public:
  CleaningStep(Settings settings, PixelOpsFactory make_ops, bool on_device)
      : settings_(std::move(settings)), make_ops_(std::move(make_ops)), on_device_(on_device) {}

  StepTraits traits() const override {
    // Among split pages, an opaque frame needs a new index too.
    return {.max_concurrency = on_device_ ? kSheetsOnDevice : 0,
            .takes_opaque = settings_.output_pages == 2};
  }

  void process(Frame frame, StepContext& context) override {
    if (frame->info.opaque) {
      FrameData untouched = *frame;
      untouched.info.index *= 2;
      return context.emit(make_frame(std::move(untouched)));
    }
    std::make_shared<SheetJob>(settings_, make_ops_(), std::move(frame))->advance(context);
  }

 private:
  Settings settings_;
  PixelOpsFactory make_ops_;
  bool on_device_;
};

}  // namespace

Stages make_clean_stages(const StepSetup& setup, PixelOpsFactory make_ops) {
  Settings settings = read_settings(setup.properties);
  Stages stages;
  if (settings.input_pages == 2) stages.push_back(make_pairing_step(settings.blank_pages));
  stages.push_back(std::make_unique<CleaningStep>(std::move(settings), std::move(make_ops),
                                                  setup.device != nullptr));
  return stages;
}

}  // namespace framelane::scan
