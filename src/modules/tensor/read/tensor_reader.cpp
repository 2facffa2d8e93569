#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>

#include "core/text.h"
#include "framelane/module.h"
#include "modules/io/paths.h"
#include "modules/io/posix_file.h"
#include "modules/tensor/parts/frames.h"
#include "modules/tensor/read/npy_header.h"
#include "modules/tensor/stages/evidence.h"
#include "modules/tensor/stages/keys.h"

namespace framelane::tensor {
namespace {

/// An open file of equal frames.
struct TensorFile {
  std::string path;
  io::Descriptor descriptor;
  TensorSpec frame;
  bool has_header = false;
  size_t first_byte = 0;
  uint64_t frame_count = 0;

  [[noreturn]] void throw_unreadable(const std::string& reason) const {
    throw Error("E604", fmt::format("cannot read '{}': {}", path, reason),
                "Check the path, and that you may read the file.");
  }

  void read(void* to, size_t size, size_t offset) const {
    for (size_t done = 0; done < size;) {
      const ssize_t count = pread(descriptor.get(), static_cast<char*>(to) + done, size - done,
                                  static_cast<off_t>(offset + done));
      if (count == 0) throw_unreadable("it shrank while being read");
      if (count < 0 && errno != EINTR) throw_unreadable(io::error_text(errno));
      if (count > 0) done += count;
    }
  }
};

/// The first axis of an array counts its frames.
void take_array(TensorSpec array, size_t size, TensorFile& file) {
  file.has_header = true;
  file.first_byte = std::exchange(array.offset, 0);
  if (array.shape.size() < 2) array.shape.insert(array.shape.begin(), 1);
  file.frame_count = std::exchange(array.shape[0], 1);
  file.frame = std::move(array);
  const size_t bytes = byte_size(file.frame);
  if (bytes == 0 || file.frame_count == 0 || (size - file.first_byte) / bytes < file.frame_count) {
    throw Error("E505", fmt::format("'{}' is cut short, or its array is empty", file.path),
                "Save the array again with numpy.save.");
  }
}

void take_raw(const Properties& properties, size_t size, TensorFile& file) {
  file.frame.element = TensorKeys(properties, 0, 1).element("dtype", ElementType::U8);
  if (properties.has("shape")) {
    file.frame.shape.assign(properties.numbers("shape").begin(), properties.numbers("shape").end());
  } else {
    file.frame.shape = {static_cast<int64_t>(size / size_of(file.frame.element))};
  }
  const size_t bytes = byte_size(file.frame);
  if (bytes == 0 || size == 0 || size % bytes != 0) {
    throw Error(
        "E505",
        fmt::format("'{}' has {} bytes, which is no whole number of frames of {} ({} bytes)",
                    file.path, size, describe(file.frame), bytes),
        "Check 'shape' and 'dtype'.");
  }
  file.frame_count = size / bytes;
}

Facts probe(const Properties& properties) {
  auto file = std::make_shared<TensorFile>();
  file->path = io::resolve_user_path(properties.text("path"));
  file->descriptor = io::Descriptor(open(file->path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file->descriptor || fstat(file->descriptor.get(), &status) != 0) {
    file->throw_unreadable(io::error_text(errno));
  }
  if (!S_ISREG(status.st_mode)) file->throw_unreadable("it is not a regular file");
  const auto size = static_cast<size_t>(status.st_size);

  std::string start(std::min(size, kLongestNpyHeader), '\0');
  file->read(start.data(), start.size(), 0);
  if (auto array = parse_npy_header(start)) {
    take_array(*std::move(array), size, *file);
  } else if (lower_case(file->path).ends_with(".npy")) {
    throw Error("E505", fmt::format("'{}' is no NumPy array", file->path),
                "Save it with numpy.save, or name a file of raw bytes otherwise.");
  } else {
    take_raw(properties, size, *file);
  }
  return {.frame_count = file->frame_count * properties.integer("repeat"),
          .reads_file =
              [own = io::identity_of(status)](const FileIdentity& other) {
                return own.device == other.device && own.inode == other.inode;
              },
          .state = file};
}

void derive(Derivation& derivation) {
  const auto* file = static_cast<const TensorFile*>(derivation.facts.state.get());
  TensorSpec spec = file->frame;
  if (file->has_header) {
    derivation.infer("shape", std::vector<double>(spec.shape.begin(), spec.shape.end()),
                     "the file");
    derivation.infer("dtype", std::string(element_name(spec.element)), "the file");
  }
  if (derivation.is_wanted_next && derivation.wanted.size() == 1 && spec.shape.size() > 2) {
    Evidence(derivation, derivation.wanted, kFromModel, false).layout();
  }
  const TensorKeys keys(derivation.properties(), 0, 1);
  spec.layout = keys.layout();
  spec.quantisation = keys.quantisation("q_");
  view_of(spec);  // Refuses a scale that cannot be.
  derivation.contract.outputs = {std::move(spec)};
}

class ReadStep final : public Step {
 public:
  explicit ReadStep(const StepSetup& setup)
      : file_(std::static_pointer_cast<const TensorFile>(setup.facts.state)),
        tensors_(std::make_shared<TensorSet>(TensorSet{setup.contract->outputs})),
        frame_count_(*setup.facts.frame_count),
        stream_(setup.first_stream) {
    const io::PathParts parts = io::split_path(file_->path);
    source_ = std::make_shared<Source>(Source{.path = file_->path,
                                              .name = std::string(parts.stem),
                                              .extension = std::string(parts.extension)});
  }

  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  bool produce(StepContext& context) override {
    if (next_ == frame_count_) return false;
    FrameData frame{.info = {.stream = stream_, .index = next_++, .source = source_}};
    try {
      frame.payload = context.allocate(content_format(*tensors_), MemoryType::Host);
      const std::span<uint8_t> bytes = frame.payload.bytes();
      file_->read(bytes.data(), bytes.size(),
                  file_->first_byte + frame.info.index % file_->frame_count * bytes.size());
    } catch (const Error& error) {
      throw FatalError(error.diagnostic());
    }
    frame.attach(tensors_);
    context.emit(make_frame(std::move(frame)));
    return true;
  }

 private:
  std::shared_ptr<const TensorFile> file_;
  std::shared_ptr<const TensorSet> tensors_;
  std::shared_ptr<const Source> source_;
  uint64_t frame_count_;
  uint32_t stream_;
  uint64_t next_ = 0;
};

Keys reader_keys() {
  using enum ElementType;
  return Keys{{.name = "path",
               .key_class = KeyClass::Required,
               .help = "A NumPy .npy file, whose first axis counts the frames, or raw bytes."},
              {.name = "shape",
               .type = PropertyType::Numbers,
               .key_class = KeyClass::Derived,
               .min = 1,
               .max = kMostBytes,
               .help = "Of one frame of a raw file, such as 1,3,224,224. Left out, the whole file "
                       "is one flat frame."},
              element_key({F32, F16, BF16, F64, I8, U8, I16, I32, I64},
                          "Of a raw file's elements. Left out, it is uint8."),
              layout_key("What the axes mean. Left out, the last is taken for the channels."),
              {.name = "repeat",
               .type = PropertyType::Int,
               .default_value = int64_t{1},
               .min = 1,
               .max = 1e6,
               .help = "How many times to read the whole file."}} +
         quantisation_keys("q_");
}

const Registration kTensorReader([](Registry& registry) {
  registry.add(
      {.name = "TensorReader",
       .category = Category::Source,
       .help = "Reads tensors from a NumPy file, or from raw bytes.",
       .tags = {"function:read", "backend:cpu", "media:tensor", "format:raw"},
       .pins = {.outputs =
                    {{.name = "output", .kinds = {FrameKind::Tensor}, .memory = PinMemory::Host}}},
       .properties = reader_keys(),
       .configure = [](const Properties& given, Pins&) { check_lists(reader_keys(), given); },
       .probe = probe,
       .derive = derive,
       .create =
           [](const StepSetup& setup) { return make_stages(std::make_unique<ReadStep>(setup)); }});
});

}  // namespace
}  // namespace framelane::tensor
