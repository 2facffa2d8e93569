// The end-to-end tests trust the fake drivers to report a broken protocol. These break it.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/dma-buf.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>

#include "fake_file.h"
#include "support/temp_folder.h"

namespace fake {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr uint32_t kCapture = V4L2_BUF_TYPE_VIDEO_CAPTURE;

class FakeDriver : public ::testing::Test {
 protected:
  FakeDriver() {
    Json camera = Json::parse(R"({"modes": [{"name": "", "fourcc": 1, "width": 2, "height": 2,
        "rates": [30], "sizes": [4], "strides": [2], "frames": [["frame"]]}]})");
    camera["capabilities"] = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
    std::ofstream(folder_ / "video0.json") << camera;
    std::ofstream(folder_ / "video1.json") << "{}";
    std::ofstream(folder_ / "frame") << "abcd";
    setenv("FAKE_DEVICES", folder_.path().c_str(), 1);
    camera_ = open("/dev/video0", O_RDWR);
    output_ = open("/dev/video1", O_RDWR);
  }
  ~FakeDriver() override {
    close(camera_);
    close(output_);
  }

  template <class Argument>
  Argument ask(unsigned long request, Argument argument) const {
    ioctl(camera_, request, &argument);
    return argument;
  }

  void request_buffers() const {
    ask(VIDIOC_REQBUFS, v4l2_requestbuffers{2, kCapture, V4L2_MEMORY_MMAP});
  }

  static v4l2_buffer buffer(uint32_t index, uint32_t type = kCapture) {
    return {.index = index, .type = type, .memory = V4L2_MEMORY_MMAP};
  }

  std::vector<std::string> misuses() const {
    const std::string prefix = "misuse ";
    std::vector<std::string> found;
    std::ifstream log(folder_ / "log");
    for (std::string line; std::getline(log, line);) {
      if (line.starts_with(prefix)) found.push_back(line.substr(prefix.size()));
    }
    return found;
  }

  int camera() const { return camera_; }
  int output() const { return output_; }

 private:
  framelane::testing::TempFolder folder_;
  int camera_;
  int output_;
};

TEST_F(FakeDriver, SaysNothingOfAProperCapture) {
  request_buffers();
  ask(VIDIOC_QBUF, buffer(1));
  ask(VIDIOC_STREAMON, kCapture);
  EXPECT_EQ(ask(VIDIOC_DQBUF, buffer(0)).index, 1);
  EXPECT_THAT(misuses(), IsEmpty());
}

TEST_F(FakeDriver, ReportsCallsOutOfOrder) {
  ask(VIDIOC_STREAMON, kCapture);
  request_buffers();
  ask(VIDIOC_S_FMT, v4l2_format{.type = kCapture});
  ask(VIDIOC_DQBUF, buffer(0));
  ask(VIDIOC_STREAMON, kCapture);
  request_buffers();
  ask(VIDIOC_S_PARM, v4l2_streamparm{.type = kCapture});
  EXPECT_THAT(misuses(), ElementsAre("STREAMON with no buffers", "S_FMT after REQBUFS",
                                     "DQBUF while not streaming", "REQBUFS while streaming",
                                     "S_PARM while streaming"));
}

TEST_F(FakeDriver, ReportsWrongBuffersAndMappings) {
  request_buffers();
  ask(VIDIOC_QBUF, buffer(0));
  ask(VIDIOC_QBUF, buffer(0));
  ask(VIDIOC_QBUF, buffer(2));
  ask(VIDIOC_STREAMON, kCapture);
  ask(VIDIOC_DQBUF, buffer(0, V4L2_BUF_TYPE_VIDEO_OUTPUT));
  EXPECT_EQ(mmap(nullptr, 5, PROT_READ, MAP_SHARED, camera(), 0), MAP_FAILED);
  EXPECT_EQ(mmap(nullptr, 4, PROT_READ, MAP_PRIVATE, camera(), 0), MAP_FAILED);
  EXPECT_THAT(misuses(), ElementsAre("a buffer was queued twice", "a bad QBUF", "a bad DQBUF",
                                     "a mapping of no buffer", "a private mapping"));
}

TEST_F(FakeDriver, ReportsUnpairedAccessesToADmaBuf) {
  request_buffers();
  const int exported = ask(VIDIOC_EXPBUF, v4l2_exportbuffer{.type = kCapture}).fd;
  for (const uint64_t edge : {DMA_BUF_SYNC_END, DMA_BUF_SYNC_START}) {
    dma_buf_sync request{edge | DMA_BUF_SYNC_READ};
    TEMP_FAILURE_RETRY(ioctl(exported, DMA_BUF_IOCTL_SYNC, &request));
  }
  close(exported);
  EXPECT_THAT(misuses(),
              ElementsAre("an access ended that had not begun", "an access was never ended"));
}

TEST_F(FakeDriver, ReportsAWriteOfPartOfAPicture) {
  v4l2_format format{.type = V4L2_BUF_TYPE_VIDEO_OUTPUT, .fmt = {.pix = {2, 2, V4L2_PIX_FMT_YUYV}}};
  ioctl(output(), VIDIOC_S_FMT, &format);
  EXPECT_EQ(write(output(), "abcdefgh", 8), 8);
  EXPECT_EQ(write(output(), "abcd", 4), -1);
  EXPECT_THAT(misuses(), ElementsAre("a write of other than one picture"));
}

}  // namespace
}  // namespace fake
