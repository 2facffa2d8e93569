#include "modules/video/encode/encoder_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace framelane::video {
namespace {

constexpr int kMostThreads = 32;
constexpr int kUsualGop = 250;
/// A viewer who joins a live stream waits this long at most.
constexpr double kLiveGopSeconds = 2;

/// SVT-AV1 has no other way to keep its banner off standard error.
[[maybe_unused]] const int kSvtIsQuiet = setenv("SVT_LOG", "0", 0);

class Translator {
 public:
  Translator(const EncodeSettings& settings, const StreamShape& shape)
      : settings_(settings), shape_(shape) {}

  Options translate(std::string_view name) && {
    set_common();
    if (name == "libx264") {
      set_x264();
    } else if (name == "libx265") {
      set_x265();
    } else if (name == "libvpx-vp9" || name == "libaom-av1") {
      set_vpx();
    } else if (name == "libsvtav1") {
      set_svt();
    } else if (name == "mjpeg") {
      set_mjpeg();
    } else if (name.ends_with("_nvenc")) {
      set_nvenc();
    } else {
      set_other();
    }
    return std::move(options_);
  }

 private:
  template <class Value>
  void set(const char* name, const Value& value) {
    options_[name] = fmt::format("{}", value);
  }

  /// The encoder's own measure of loss: `best` at quality 100, and `step` more for each less.
  void set_loss(const char* name, double best, double step, long worst) {
    // FFmpeg would prefer it to the user's own choice of rate control.
    const Options& users = settings_.options;
    if (settings_.bitrate > 0 || users.contains("qp") || users.contains("b")) return;
    set(name, std::min(std::lround(best + (100 - settings_.quality) * step), worst));
  }

  long gop() const {
    const double rate = av_q2d(shape_.frame_rate);
    double frames = shape_.low_delay ? kLiveGopSeconds * rate : kUsualGop;
    if (settings_.keyframe_interval_ns > 0) {
      frames = std::min(frames, std::ceil(settings_.keyframe_interval_ns * 1e-9 * rate));
    }
    return settings_.gop.value_or(std::max(std::lround(frames), 1L));
  }

  void set_common() {
    // Spare threads keep the cores busy while others wait for reference pictures.
    const int threads = shape_.low_delay ? shape_.cores : shape_.cores * 3 / 2;
    set("threads", std::min(threads, kMostThreads));
    if (shape_.low_delay) set("thread_type", "slice");
    set("g", gop());
    set("b", settings_.bitrate);
  }

  /// What the encoders of H.264 and HEVC share.
  void set_mpeg() {
    set("forced-idr", 1);
    if (shape_.low_delay) set("bf", 0);
    if (settings_.b_frames) set("bf", *settings_.b_frames);
    if (!settings_.profile.empty()) set("profile", settings_.profile);
    if (settings_.bitrate == 0) return;
    set("maxrate", shape_.low_delay ? settings_.bitrate : settings_.bitrate * 3 / 2);
    set("bufsize", settings_.bitrate * (shape_.low_delay ? 1 : 2));
  }

  void set_x26x(double best_crf) {
    set_mpeg();
    set("preset", kPresets[settings_.preset]);
    set_loss("crf", best_crf, 0.4, 51);
    if (shape_.low_delay) set("tune", "zerolatency");
  }

  void set_x264() {
    set_x26x(11);
    if (settings_.gop) set("sc_threshold", 0);
    // Its macroblock tree for AVX-512 reads unset memory unless the width is a multiple of 128, and
    // the result then varies. This takes the plain one, and leaves x264-params to the user.
    set("x264opts", "cpu-independent=1");
  }

  void set_x265() {
    set_x26x(14);
    set("threads", 0);  // Would count pictures in flight; the pool does the work.
    // Closed groups let a file start at any key frame.
    std::string own = fmt::format("log-level=none:open-gop=0:pools={}", shape_.cores);
    if (settings_.b_frames) own += fmt::format(":bframes={}", *settings_.b_frames);
    if (settings_.gop) own += ":scenecut=0";
    // x265 3.5 writes past the rows of this analysis when a picture is narrow.
    if (shape_.format.width <= 64) own += ":cutree=0";
    set("x265-params", own);
  }

  void set_vpx() {
    constexpr int kSpeeds[] = {8, 7, 6, 5, 4, 3, 2, 1, 0};
    constexpr int kSlowestRealTime = 5;
    const int speed = kSpeeds[settings_.preset];
    const bool is_real_time = speed >= kSlowestRealTime || shape_.low_delay;
    set(settings_.codec == "vp9" ? "deadline" : "usage", is_real_time ? "realtime" : "good");
    set("cpu-used", is_real_time ? std::max(speed, kSlowestRealTime) : speed);
    set("row-mt", 1);
    if (is_real_time) set("lag-in-frames", 0);
    set_loss("crf", 15, 0.6, 63);
  }

  void set_svt() {
    set("preset", 12 - settings_.preset);
    set_loss("crf", 15, 0.6, 63);
    // Without it, a key frame may not be a place to start.
    set("flags", "+cgop");
  }

  void set_mjpeg() {
    if (settings_.bitrate > 0) return;
    set("flags", "+qscale");
    set_loss("global_quality", 2 * FF_QP2LAMBDA, 0.1 * FF_QP2LAMBDA, FF_LAMBDA_MAX);
  }

  void set_nvenc() {
    set_mpeg();
    set("preset", fmt::format("p{}", std::min(settings_.preset + 1, 7)));
    set("rc", "vbr");
    set_loss("cq", 14, 0.4, 51);
    if (!shape_.low_delay) return;
    set("tune", "ll");
    set("delay", 0);
    set("zerolatency", 1);
  }

  /// V4L2's and the rest are sure to know only a bitrate, so quality becomes bits a pixel.
  void set_other() {
    set("bf", settings_.b_frames.value_or(0));
    if (settings_.bitrate > 0) return;
    const double bits_a_pixel = 0.1 * std::exp2((settings_.quality - 70) / 15.0);
    const ImageFormat& format = shape_.format;
    set("b", std::llround(bits_a_pixel * format.width * format.height * av_q2d(shape_.frame_rate)));
  }

  const EncodeSettings& settings_;
  const StreamShape& shape_;
  Options options_;
};

}  // namespace

Options encoder_options(std::string_view name, const EncodeSettings& settings,
                        const StreamShape& shape) {
  return Translator(settings, shape).translate(name);
}

}  // namespace framelane::video
