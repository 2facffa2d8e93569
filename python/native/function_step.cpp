// A Python function as a module.

#include <fmt/core.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings.h"
#include "callback.h"
#include "conversions.h"
#include "core/decoded_kinds.h"
#include "core/pixel_format_list.h"
#include "deferred_release.h"
#include "framelane/derivation.h"
#include "framelane/detections.h"
#include "framelane/record_text.h"
#include "framelane/tensor.h"

namespace framelane::python {
namespace {

struct Function {
  /// Takes a Frame. Returns one, None to drop it, or the Diagnostic of its failure.
  std::shared_ptr<nb::object> call;
  KindSet gives;  ///< Empty for the kind that it was given.
  int threads = 1;
};

bool are_same_tensors(const Format& before, const Format& after) {
  const auto* old_tensor = std::get_if<TensorFormat>(&before);
  const auto* new_tensor = std::get_if<TensorFormat>(&after);
  return old_tensor != nullptr && new_tensor != nullptr &&
         old_tensor->element == new_tensor->element && old_tensor->shape == new_tensor->shape;
}

/// `result`'s content and attachments in the place of `input`, less what described the old content.
Frame in_place_of(const FrameData& input, const FrameData& result) {
  FrameData next{input.info, result.payload, input.attachments, input.parent};
  const bool keeps_tensors = are_same_tensors(input.payload.format, result.payload.format);
  std::erase_if(next.attachments, [&](const Attachment& attachment) {
    return attachment.name == kTrailsAttachment || attachment.name == RecordText::kAttachmentName ||
           (attachment.name == TensorSet::kAttachmentName && !keeps_tensors);
  });
  for (const Attachment& attachment : result.attachments) {
    // The plan says where payloads are, and knows only of the input's.
    if (!attachment.payload.buffer) next.attach(attachment);
  }
  return make_frame(std::move(next));
}

/// Python forgets a foreign thread, and its `threading.local` values, whenever the thread gives up
/// its last hold on the GIL. This is one more hold. Make it with the GIL.
class KeptThreadState {
 public:
  KeptThreadState() { PyGILState_Ensure(); }
  ~KeptThreadState() {
    if (!python_is_running()) return;
    const Callback callback;
    PyGILState_Release(PyGILState_LOCKED);
  }
  KeptThreadState(const KeptThreadState&) = delete;
  KeptThreadState& operator=(const KeptThreadState&) = delete;
};

class FunctionStep final : public Step {
 public:
  explicit FunctionStep(Function function) : function_(std::move(function)) {}

  StepTraits traits() const override {
    if (function_.threads == 1) return {.kind = StepKind::Blocking, .keeps_frames = true};
    return {.max_concurrency = function_.threads, .keeps_frames = true, .own_threads = true};
  }

  void process(Frame frame, StepContext& context) override {
    const Frame result = call(frame);
    if (!result) return context.emit_event({EventKind::Gap, frame->info});
    check(frame->payload, result->payload);
    context.emit(result == frame ? result : in_place_of(*frame, *result));
  }

 private:
  Frame call(const Frame& frame) const {
    if (!python_is_running()) return nullptr;
    const Callback callback;
    try {
      const nb::object result = (*function_.call)(FrameHandle{frame});
      // Made after the first call, so that it goes before the thread-locals of the libraries used.
      static thread_local const KeptThreadState kept;
      if (result.is_none()) return nullptr;
      if (nb::isinstance<FrameHandle>(result)) return nb::cast<FrameHandle>(result).frame;
      throw Error(to_diagnostic(result));
    } catch (const nb::python_error& error) {
      throw Error("E920", error.what());
    }
  }

  /// The steps after this one were planned for what it declared.
  void check(const Payload& given, const Payload& returned) const {
    const KindSet expected = function_.gives.empty() ? KindSet{given.kind()} : function_.gives;
    if (!expected.contains(returned.kind())) {
      throw Error(
          "E921",
          fmt::format("the function returned a frame of kind {}; expected {}",
                      to_string(returned.kind()), to_string(expected.values().front())),
          fmt::format("Wrap it in framelane.step(gives=\"{}\").", to_string(returned.kind())));
    }
    if (is_host_readable(given.memory()) != is_host_readable(returned.memory())) {
      throw Error("E921",
                  fmt::format("the function was given a frame in {}, but returned one in {}",
                              to_string(given.memory()), to_string(returned.memory())),
                  "Move the result, or choose the side with framelane.step(memory=...).");
    }
  }

  const Function function_;
};

/// Empty for an empty name.
KindSet kind_named(nb::handle name) {
  for (const FrameKind kind : kAnyKind.values()) {
    if (to_string(kind) == to_text(name)) return {kind};
  }
  return {};
}

void add_function(Modules& modules, nb::handle type, nb::object call, nb::handle takes,
                  nb::handle gives, const std::vector<int64_t>& shape, nb::handle formats,
                  bool on_gpu, int threads) {
  const Function function{share_with_engine(std::move(call)), kind_named(gives), threads};
  const PinMemory memory = on_gpu ? PinMemory::CudaDevice : PinMemory::Host;
  const Pin input{.name = "input",
                  .kinds = kind_named(takes).empty() ? kDecodedKinds : kind_named(takes),
                  .formats = parse_pixel_formats("format", to_text(formats)),
                  .memory = memory};
  const Pin output{.name = "output",
                   .kinds = function.gives,
                   .formats = all_pixel_formats(),
                   .codec = std::string(kAnyImageCodec),
                   .memory = memory,
                   .required = false};
  ModuleSchema schema{.name = to_text(type),
                      .help = "A Python function.",
                      .pins = {{input}, {output}},
                      .create = [function](const StepSetup& /*setup*/) {
                        return make_stages(std::make_unique<FunctionStep>(function));
                      }};
  if (!shape.empty()) {
    schema.derive = [shape](Derivation& derivation) {
      derivation.contract.outputs = {{.shape = shape}};
    };
  }
  const ReleasedGil unlocked;
  if (!modules.own) {
    modules.own = std::make_shared<Registry>();
    modules.own->add_installed();
  }
  modules.own->add(std::move(schema));
}

}  // namespace

void bind_function_steps(nb::module_& module) { module.def("add_function", add_function); }

}  // namespace framelane::python
