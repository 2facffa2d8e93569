// A loopback device's writing side. Its pictures go to the file `written`.
//
// Keys: `locked` (a format that it keeps, as while it has a reader: fourcc, width, height),
// `row_padding`, `capacity` (pictures until it is full for ever), `then` (an errno for later
// writes).

#include <linux/videodev2.h>

#include <fstream>

#include "fake_file.h"

namespace fake {
namespace {

class Output final : public File {
 public:
  explicit Output(Json description)
      : description_(std::move(description)), capacity_(description_.value("capacity", -1)) {}

  int ioctl(uint32_t request, void* argument) override {
    if (request == VIDIOC_QUERYCAP) {
      *static_cast<v4l2_capability*>(argument) = {
          .capabilities = V4L2_CAP_VIDEO_OUTPUT | V4L2_CAP_READWRITE | V4L2_CAP_STREAMING};
      return 0;
    }
    if (request != VIDIOC_G_FMT && request != VIDIOC_S_FMT) return -ENOTTY;
    auto& format = *static_cast<v4l2_format*>(argument);
    if (format.type != V4L2_BUF_TYPE_VIDEO_OUTPUT) return misuse("the wrong buffer type");
    if (request == VIDIOC_S_FMT) {
      if (has_written_) return misuse("a new format in mid-stream", EBUSY);
      set_format(format.fmt.pix);
    }
    format.fmt.pix = format_;
    return 0;
  }

  ssize_t write(const void* data, size_t size) override {
    if (size == 0 || size != format_.sizeimage) return misuse("a write of other than one picture");
    if (capacity_ == 0) return -description_.value("then", EAGAIN);
    capacity_ -= 1;
    has_written_ = true;
    log("write " + std::to_string(monotonic_ns()));
    std::ofstream(in_folder("written"), std::ios::app)
        .write(static_cast<const char*>(data), static_cast<std::streamsize>(size));
    return static_cast<ssize_t>(size);
  }

  short ready_events() override { return capacity_ == 0 ? 0 : POLLOUT; }

 private:
  void set_format(const v4l2_pix_format& wanted) {
    format_ = wanted;
    if (description_.contains("locked")) {
      const Json& locked = description_["locked"];
      format_.pixelformat = locked["fourcc"];
      format_.width = locked["width"];
      format_.height = locked["height"];
    }
    const bool is_planar = format_.pixelformat == V4L2_PIX_FMT_YUV420;
    if (!is_planar) format_.pixelformat = V4L2_PIX_FMT_YUYV;
    format_.bytesperline =
        format_.width * (is_planar ? 1 : 2) + description_.value("row_padding", 0);
    format_.sizeimage = format_.bytesperline * format_.height * (is_planar ? 3 : 2) / 2;
    log("agreed " + std::to_string(monotonic_ns()));
    log(std::string("format ") + (is_planar ? "YU12 " : "YUYV ") + std::to_string(format_.width) +
        "x" + std::to_string(format_.height));
  }

  const Json description_;
  int capacity_;
  v4l2_pix_format format_{};
  bool has_written_ = false;
};

}  // namespace

std::shared_ptr<File> open_output(Json description) {
  return std::make_shared<Output>(std::move(description));
}

}  // namespace fake
