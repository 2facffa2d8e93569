#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>
#include <utility>

#include "compat/aprapipes/entry.h"
#include "compat/aprapipes/index_pattern.h"
#include "core/number_text.h"
#include "core/property_specs.h"
#include "core/text.h"
#include "core/timestamp.h"
#include "modules/io/file_list.h"
#include "modules/io/image_header.h"
#include "modules/io/posix_file.h"
#include "modules/io/read_steps.h"

namespace framelane::aprapipes {
namespace {

using io::FileList;
namespace fs = std::filesystem;

/// Adds `name`, below `folder`, if it is a regular file.
bool add_file(FileList& files, const std::string& folder, const std::string& name) {
  struct stat status {};
  if (stat((folder + name).c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  files.add(name);
  files.add_identity(io::identity_of(status));
  return true;
}

bool is_clutter(const std::string& name) {
  return name.starts_with('.') || name == "Thumbs.db" || name == "desktop.ini";
}

/// Indexes count a folder's files, in the order of their names' bytes.
std::shared_ptr<FileList> list_folder(const std::string& path, uint64_t first, uint64_t last) {
  const std::string folder = path.ends_with('/') ? path : path + '/';
  auto files = std::make_shared<FileList>(folder);
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    std::string name = entry->path().filename();
    if (entry->is_regular_file(ignored) && !is_clutter(name)) {
      names.push_back(std::move(name));
    } else {
      files->pass_over(std::move(name));
    }
  }
  if (error) {
    throw Error("E600", fmt::format("cannot list '{}': {}", path, error.message()),
                "Check that you may read it.");
  }
  std::ranges::sort(names);
  for (uint64_t index = first; index < names.size() && index <= last; ++index) {
    add_file(*files, folder, names[index]);
  }
  if (files->size() > 0) return files;
  throw Error(
      "E601",
      fmt::format("'{}' has {}, and startIndex is {}", path, count_of(names.size(), "file"), first),
      "Check the path. Indexes count from 0.");
}

/// The files to read, up to `most` of them. Throws Error if there are none.
std::shared_ptr<FileList> list_files(const Properties& properties, uint64_t most = UINT32_MAX) {
  const IndexPattern pattern(properties);
  const auto first = static_cast<uint64_t>(properties.integer("startIndex"));
  const int64_t max_index = properties.integer("maxIndex");
  uint64_t last = pattern.has_index() ? UINT64_MAX : first;
  const std::string path = pattern.path_for(first);
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (pattern.has_index() || fs::is_directory(status)) {
    if (max_index >= 0 && std::cmp_less(max_index, first)) {
      throw Error("E206", fmt::format("maxIndex is {}, below startIndex {}", max_index, first),
                  "Raise maxIndex, or leave it out.");
    }
    last = std::min(static_cast<uint64_t>(max_index), first + most - 1);  // -1 is the largest.
    if (!pattern.has_index()) return list_folder(path, first, last);
  }
  auto files = std::make_shared<FileList>(pattern.folder());
  for (uint64_t index = first; index <= last; ++index) {
    if (!add_file(*files, pattern.folder(), pattern.name_for(index))) break;
  }
  if (files->size() > 0) return files;
  throw Error(
      "E600",
      fmt::format("cannot read '{}': {}", path, error ? error.message() : "it is no regular file"),
      pattern.has_index() ? "Check the path, and set startIndex to the first file's number."
                          : "Check the path. A relative one starts at the working folder.");
}

/// A start code and the header of a unit. Quiet raw sound and dark raw pictures can begin so too.
bool is_h264(std::string_view start, const Source& file) {
  const size_t one = start.find_first_not_of('\0');
  if ((one != 2 && one != 3) || start[one] != 1 || start.size() == one + 1) return false;
  const int type = static_cast<uint8_t>(start[one + 1]) & 0x9F;  // Its top bit must be clear.
  const std::string extension = lower_case(file.extension);
  return (type == 1 || (type >= 5 && type <= 9)) && extension != "pcm" && extension != "raw";
}

/// What the first file holds stands for all. Empty if it is neither an image nor H.264.
std::string codec_of(const FileList& files) {
  constexpr size_t kEnoughBytes = 256;
  const std::string start = io::read_file_start(files.path(0), kEnoughBytes);
  if (is_h264(start, files.source(0))) return "h264";
  const std::string_view codec = io::sniff_image(start).codec;
  return std::string(codec.empty() || codec == "jpeg" ? codec : kAnyImageCodec);
}

std::optional<ImageFormat> raw_format(const Properties& properties) {
  if (!properties.has("rawFormat")) return std::nullopt;
  const std::string& text = properties.text("rawFormat");
  const std::vector<std::string_view> words = split_list(text, "x :,");
  const auto side = [&](size_t position) {
    const int value = to_number<int>(words[position]).value_or(0);
    return value <= kMaxImageSide ? value : 0;
  };
  const auto pixels = words.size() == 3 ? parse_pixel_format(words[2]) : std::nullopt;
  if (!pixels || side(0) < 1 || side(1) < 1) {
    throw Error(
        "E201", fmt::format("'rawFormat' is '{}'; expected a size and a format", text),
        "Write, for example, 640x480:yuv420p. `framelane describe Convert` has the formats.");
  }
  const bool is_yuv = info(*pixels).model == ColorModel::Yuv;
  return ImageFormat{.pixels = *pixels,
                     .width = side(0),
                     .height = side(1),
                     .range = is_yuv ? ColorRange::Limited : ColorRange::Full};
}

/// Sends an empty frame that names each file, so that the next stage can read many at once.
class SequenceStep final : public Step {
 public:
  explicit SequenceStep(const StepSetup& setup)
      : files_(std::static_pointer_cast<const FileList>(setup.facts.state)),
        count_(setup.facts.frame_count),
        period_ns_(1e9 / setup.properties.number("fps")),
        is_paced_(!count_ && !setup.frame_limit),
        stream_(setup.first_stream) {}

  StepTraits traits() const override {
    return {.kind = is_paced_ ? StepKind::Blocking : StepKind::Serial, .cheap = !is_paced_};
  }

  bool produce(StepContext& context) override {
    if (next_ == count_) return false;
    if (next_ == 0) {
      start_ = Clock::now();
      files_->report_passed_over("no regular file", context);
    }
    if (is_paced_ && !is_due()) return true;
    const uint64_t index = next_++;
    context.emit(make_frame(
        {.info = {.stream = stream_,
                  .index = index,
                  .timestamp_ns = time_of(index),
                  .duration_ns = time_of(index + 1) - time_of(index),
                  .source = std::make_shared<Source>(files_->source(index % files_->size()))}}));
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  int64_t time_of(uint64_t index) const {
    return nearest_timestamp(static_cast<double>(index) * period_ns_);
  }

  /// Waits for the next frame's time, but only so long that a stop is not kept waiting.
  bool is_due() const {
    constexpr std::chrono::nanoseconds kLongestNap = std::chrono::milliseconds(20);
    const auto left = std::chrono::nanoseconds(time_of(next_)) - (Clock::now() - start_);
    std::this_thread::sleep_for(std::min(left, kLongestNap));
    return left <= kLongestNap;
  }

  const std::shared_ptr<const FileList> files_;
  const std::optional<uint64_t> count_;
  const double period_ns_;
  const bool is_paced_;  ///< A loop with no end stands in for a camera.
  const uint32_t stream_;
  uint64_t next_ = 0;
  Clock::time_point start_;
};

/// Says what the bytes are, where they cannot say so themselves: raw pixels, or else H.264.
class LabelStep final : public Step {
 public:
  explicit LabelStep(std::optional<ImageFormat> raw) : raw_(raw) {}

  StepTraits traits() const override { return {.cheap = true}; }

  void process(Frame frame, StepContext& context) override {
    const size_t size = frame->payload.bytes().size();
    if (raw_ && raw_->packed_bytes() != size) {
      throw Error("E041",
                  fmt::format("the file has {} bytes, but {} has {}", size, to_string(*raw_),
                              raw_->packed_bytes()),
                  "Correct rawFormat. Each file is one picture, with no padding.");
    }
    const Format format = raw_ ? Format(*raw_) : EncodedFormat{"h264", size};
    context.emit(with_payload(frame, Payload::wrap(format, frame->payload.buffer)));
  }

 private:
  const std::optional<ImageFormat> raw_;
};

bool is_labelled_raw(const Properties& properties) {
  return properties.text("outputFrameType").starts_with("Raw");
}

void configure(const Properties& properties, Pins& pins) {
  Pin& output = pins.outputs[0];
  if (const auto raw = raw_format(properties)) {
    output.kinds = {FrameKind::Image};
    output.formats = {raw->pixels};
    return;
  }
  output.kinds = {FrameKind::Encoded};
  try {
    if (!is_labelled_raw(properties)) output.codec = codec_of(*list_files(properties, 1));
  } catch (const Error&) {
    return;  // The probe reports it.
  }
}

Facts probe(const Properties& properties) {
  const std::shared_ptr<const FileList> files = list_files(properties);
  Facts facts = io::facts_of(files);
  if (properties.flag("readLoop")) facts.frame_count.reset();
  if (const auto raw = raw_format(properties)) {
    facts.width = raw->width;
    facts.height = raw->height;
  } else if (!is_labelled_raw(properties)) {
    io::sample_headers(*files, facts);
    if (codec_of(*files) == "h264") facts.codec = "h264";
  }
  return facts;
}

Stages create(const StepSetup& setup) {
  Stages stages = make_stages(std::make_unique<SequenceStep>(setup),
                              io::make_file_read_step(setup.properties.integer("max_bytes")));
  if (const auto raw = raw_format(setup.properties); raw || setup.facts.codec == "h264") {
    stages.push_back(std::make_unique<LabelStep>(raw));
  }
  return stages;
}

std::vector<PropertySpec> properties() {
  return {
      {.name = kPatternKey,
       .key_class = KeyClass::Required,
       .help = "A file, a folder, or a name in which a run of ? stands for the index."},
      {.name = "startIndex",
       .type = PropertyType::Int,
       .default_value = int64_t{0},
       .min = 0,
       .help = "The first index, of a pattern or among a folder's files."},
      {.name = "maxIndex",
       .type = PropertyType::Int,
       .default_value = int64_t{-1},
       .min = -1,
       .help = "The last index. With -1, the first missing file ends the sequence."},
      flag_property("readLoop", true, "Start again at the end, for ever."),
      choice_property("outputFrameType", {"Frame", "EncodedImage", "RawImage", "RawImagePlanar"},
                      "What the bytes are. Raw ones are pictures only with rawFormat.", "Frame"),
      derived_property("rawFormat", PropertyType::String,
                       "Makes each file a raw picture, such as 640x480:yuv420p."),
      number_property("fps", 60, 0.001, 1e6,
                      "Sets the timestamps, and the pace of a loop that has no end."),
      integer_property("max_bytes", int64_t{2} << 30, 1, 1e15, "A larger file is refused.")};
}

const Registration kFileReaderModule([](Registry& registry) {
  registry.add({.name = "FileReaderModule",
                .category = Category::Source,
                .help = "Sends each file of a numbered sequence or a folder as a frame.",
                .tags = {"function:read", "backend:cpu", "media:file"},
                .pins = {.outputs = {{.name = "output",
                                      .kinds = {FrameKind::Encoded, FrameKind::Image},
                                      .memory = PinMemory::Host}}},
                .properties = properties(),
                .configure = configure,
                .probe = probe,
                .create = create});
});

}  // namespace
}  // namespace framelane::aprapipes
