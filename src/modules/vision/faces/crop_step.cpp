#include "modules/vision/faces/crop_step.h"

#include "framelane/detections.h"
#include "framelane/image_chain.h"
#include "framelane/records.h"
#include "framelane/registry.h"
#include "framelane/tensor.h"
#include "modules/vision/faces/face_window.h"

namespace framelane::faces {
namespace {

const ModuleSchema& image_operation(const char* type) {
  const ModuleSchema* schema = Registry::shared().find(type);
  if (schema == nullptr) throw Error("E102", "cropping faces needs the image family");
  return *schema;
}

/// The records are on the host, since their number decides how many frames there are. The picture
/// stays where it is.
class CropStep final : public Step {
 public:
  explicit CropStep(const StepSetup& setup)
      : id_(setup.id),
        device_(setup.device),
        optimisations_(setup.optimisations),
        margin_(setup.properties.number("margin")),
        width_(static_cast<int>(setup.properties.integer("width"))),
        height_(static_cast<int>(setup.properties.integer("height"))) {}

  void process(Frame frame, StepContext& context) override {
    const kernel::DetectionList faces = detections_in(frame->payload);
    const auto count = static_cast<int>(record_bytes(frame->payload).size() / faces.record_bytes());
    const Attachment* picture = frame->attachment(kPictureAttachment);
    if (picture == nullptr) {
      throw Error("E572", "these records come without the picture that they were found in",
                  "Put FaceCrop after a detector that is given pictures.");
    }
    for (int index = 0; index < count; ++index) {
      const auto window =
          std::make_shared<const FaceWindow>(faces, index, margin_, width_, height_);
      FrameData whole{frame->info, picture->payload};
      whole.attach(window);
      Frame input = make_frame(std::move(whole));
      make_warp(*window, picture->payload.image().format.pixels)
          ->process_batch({&input, 1}, context);
    }
    FrameData end = *frame;
    end.info.opaque = true;
    end.attach(std::make_shared<const EndOfFaces>());
    context.emit(make_frame(std::move(end)));
  }

 private:
  std::unique_ptr<Step> make_warp(const FaceWindow& window, PixelFormat pixels) const {
    ImageChain chain;
    const PixelFormatSet accepted = affine_.pins.inputs[0].formats;
    if (!accepted.contains(pixels)) {
      Properties conversion;
      conversion.set("accept", to_string(accepted, ","));
      chain.append(id_, convert_, convert_.complete(conversion));
    }
    Properties warp;
    warp.set("matrix", window.matrix());
    warp.set("width", int64_t{width_});
    warp.set("height", int64_t{height_});
    chain.append(id_, affine_, affine_.complete(warp));
    return device_ != nullptr ? device_->create_chain_step(std::move(chain), optimisations_)
                              : make_cpu_chain_step(std::move(chain));
  }

  const ModuleSchema& affine_ = image_operation("Affine");
  const ModuleSchema& convert_ = image_operation("Convert");
  const std::string id_;
  Device* const device_;
  const Optimisations optimisations_;
  const double margin_;
  const int width_;
  const int height_;
};

}  // namespace

Stages make_crop_stages(const StepSetup& setup) {
  return make_stages(std::make_unique<CropStep>(setup));
}

}  // namespace framelane::faces
