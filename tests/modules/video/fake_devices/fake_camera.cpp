// A camera's formats and rates. tests/e2e/fake_devices.py lists the keys of its description.

#include <algorithm>
#include <cmath>
#include <vector>

#include "fake_stream.h"

namespace fake {
namespace {

class Camera final : public File {
 public:
  explicit Camera(Json description)
      : description_(std::move(description)),
        type_((description_["capabilities"].get<uint32_t>() & V4L2_CAP_VIDEO_CAPTURE_MPLANE) != 0
                  ? V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE
                  : V4L2_BUF_TYPE_VIDEO_CAPTURE),
        modes_(description_["modes"]),
        stream_(description_, type_) {}

  int ioctl(uint32_t request, void* argument) override {
    if (stream_.is_unplugged()) return -ENODEV;
    const int refusal =
        description_.value("refusals", Json::object()).value(std::to_string(_IOC_NR(request)), 0);
    return refusal != 0 ? -refusal : carry_out(request, {argument});
  }

  short ready_events() override { return stream_.ready_events(); }

  int memory_at(off_t offset, size_t size, int /*protection*/) override {
    return stream_.memory_at(offset, size);
  }

 private:
  /// Becomes whatever a request's handler takes.
  struct Argument {
    void* address;
    template <class T>
    operator T&() const {
      return *static_cast<T*>(address);
    }
  };

  int carry_out(uint32_t request, Argument argument) {
    switch (request) {
      case VIDIOC_QUERYCAP:
        return describe(argument);
      case VIDIOC_G_INPUT:
      case VIDIOC_S_INPUT:
        *static_cast<int*>(argument.address) = 0;
        return 0;
      case VIDIOC_ENUMINPUT:
        return 0;
      case VIDIOC_ENUM_FMT:
        return list_format(argument);
      case VIDIOC_ENUM_FRAMESIZES:
        return list_size(argument);
      case VIDIOC_ENUM_FRAMEINTERVALS:
        return list_interval(argument);
      case VIDIOC_S_FMT:
        return set_format(argument);
      case VIDIOC_G_PARM:
      case VIDIOC_S_PARM:
        return exchange_rate(argument, request == VIDIOC_S_PARM);
      case VIDIOC_REQBUFS:
        return stream_.request_buffers(argument, modes_[mode_]);
      case VIDIOC_QUERYBUF:
        return stream_.query(argument);
      case VIDIOC_QBUF:
        return stream_.queue(argument);
      case VIDIOC_DQBUF:
        return stream_.dequeue(argument);
      case VIDIOC_EXPBUF:
        return stream_.export_buffer(argument);
      case VIDIOC_STREAMON:
      case VIDIOC_STREAMOFF:
        if (*static_cast<uint32_t*>(argument.address) != type_) return misuse("the wrong type");
        return request == VIDIOC_STREAMON ? stream_.start(rate()) : stream_.stop();
      default:
        return -ENOTTY;
    }
  }

  int describe(v4l2_capability& capability) const {
    const uint32_t own = description_["capabilities"];
    // As on a USB camera, whose metadata node also reports what its sibling can do.
    capability = {.capabilities = own | V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_DEVICE_CAPS,
                  .device_caps = own};
    return 0;
  }

  int list_format(v4l2_fmtdesc& format) const {
    std::vector<uint32_t> fourccs;
    for (const Json& mode : modes_) {
      const uint32_t fourcc = mode["fourcc"];
      if (std::ranges::count(fourccs, fourcc) == 0) fourccs.push_back(fourcc);
    }
    if (format.type != type_ || format.index >= fourccs.size()) return -EINVAL;
    format.pixelformat = fourccs[format.index];
    return 0;
  }

  int list_size(v4l2_frmsizeenum& size) const {
    uint32_t index = 0;
    for (const Json& mode : modes_) {
      if (mode["fourcc"] != size.pixel_format || index++ != size.index) continue;
      size.type = V4L2_FRMSIZE_TYPE_DISCRETE;
      size.discrete = {mode["width"], mode["height"]};
      return 0;
    }
    return -EINVAL;
  }

  int list_interval(v4l2_frmivalenum& interval) const {
    for (const Json& mode : modes_) {
      if (mode["fourcc"] != interval.pixel_format || mode["width"] != interval.width ||
          mode["height"] != interval.height || interval.index >= mode["rates"].size()) {
        continue;
      }
      interval.type = V4L2_FRMIVAL_TYPE_DISCRETE;
      interval.discrete = {1, mode["rates"][interval.index]};
      return 0;
    }
    return -EINVAL;
  }

  int set_format(v4l2_format& format) {
    if (format.type != type_) return misuse("the wrong type");
    if (stream_.has_buffers()) return misuse("S_FMT after REQBUFS", EBUSY);
    if (V4L2_TYPE_IS_MULTIPLANAR(type_)) {
      v4l2_pix_format_mplane& pix = format.fmt.pix_mp;
      const Json& mode = choose_mode(pix);
      pix.num_planes = mode["sizes"].size();
      for (int memory = 0; memory < pix.num_planes; ++memory) {
        pix.plane_fmt[memory] = {mode["sizes"][memory], mode["strides"][memory]};
      }
    } else {
      const Json& mode = choose_mode(format.fmt.pix);
      format.fmt.pix.bytesperline = mode["strides"][0];
      format.fmt.pix.sizeimage = mode["sizes"][0];
    }
    return 0;
  }

  /// A driver never refuses a format: it answers with the nearest.
  template <class Pix>
  const Json& choose_mode(Pix& pix) {
    const auto distance = [&](const Json& mode) {
      return std::pair(mode["fourcc"] != +pix.pixelformat,
                       std::abs(mode["width"].get<int64_t>() - pix.width));
    };
    for (size_t mode = 0; mode < modes_.size(); ++mode) {
      if (distance(modes_[mode]) < distance(modes_[mode_])) mode_ = mode;
    }
    const Json& mode = modes_[mode_];
    pix.pixelformat = mode["fourcc"];
    pix.width = mode["width"];
    pix.height = mode["height"];
    pix.field = V4L2_FIELD_NONE;
    pix.colorspace = description_.value("colorspace", +V4L2_COLORSPACE_SRGB);
    pix.ycbcr_enc = description_.value("ycbcr_enc", 0);
    pix.quantization = description_.value("quantization", 0);
    wanted_rate_ = 0;
    log("format " + std::string(mode["name"]));
    return mode;
  }

  int exchange_rate(v4l2_streamparm& parameters, bool sets) {
    if (parameters.type != type_) return misuse("the wrong type");
    if (sets && stream_.is_streaming()) return misuse("S_PARM while streaming", EBUSY);
    v4l2_fract& interval = parameters.parm.capture.timeperframe;
    if (sets) wanted_rate_ = static_cast<double>(interval.denominator) / interval.numerator;
    parameters.parm.capture.capability = V4L2_CAP_TIMEPERFRAME;
    interval = {1, static_cast<uint32_t>(rate())};
    return 0;
  }

  int rate() const {
    const std::vector<int> rates = modes_[mode_]["rates"];
    return std::ranges::min(rates, {}, [this](int rate) { return std::abs(rate - wanted_rate_); });
  }

  const Json description_;
  const uint32_t type_;
  const Json& modes_;
  size_t mode_ = 0;
  double wanted_rate_ = 0;
  Stream stream_;
};

}  // namespace

std::shared_ptr<File> open_camera(Json description) {
  return std::make_shared<Camera>(std::move(description));
}

}  // namespace fake
