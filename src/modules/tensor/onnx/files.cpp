#include "modules/tensor/onnx/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <mutex>
#include <tuple>

#include "core/home_folder.h"
#include "modules/io/posix_file.h"

namespace framelane::onnx {
namespace {

namespace fs = std::filesystem;

/// Protocol Buffers' own limit.
constexpr int64_t kLargestFile = (int64_t{2} << 30) - 1;

struct OpenFile {
  io::Descriptor descriptor;
  struct stat status = {};
  std::string problem;
};

OpenFile open_file(const fs::path& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  OpenFile file{io::Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK))};
  if (!file.descriptor || ::fstat(file.descriptor.get(), &file.status) != 0) {
    file.problem = io::error_text(errno);
  } else if (!S_ISREG(file.status.st_mode)) {
    file.problem = S_ISDIR(file.status.st_mode) ? "it is a folder" : "it is not a regular file";
  }
  return file;
}

Error unreadable(const std::string& path, const std::string& why) {
  return {"E520", fmt::format("the model '{}' cannot be read: {}", path, why),
          "Give the path of an .onnx file."};
}

Constant read_whole(const OpenFile& file, const std::string& path) {
  const int64_t size = file.status.st_size;
  if (size > kLargestFile) {
    throw Error("E522",
                fmt::format("the model '{}' has {} bytes, and an ONNX file must be under 2 GiB",
                            path, size),
                "Export it with its weights as external data.");
  }
  auto [content, bytes] = Constant::allocate(DataType::U8, {size});
  for (int64_t done = 0; done < size;) {
    const ssize_t count = ::read(file.descriptor.get(), bytes + done, size - done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw unreadable(path, count < 0 ? io::error_text(errno) : "it has shrunk");
    done += count;
  }
  return content;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

Error bad_data(const fs::path& model, const std::string& location, const std::string& why) {
  return {"E523",
          fmt::format("the model '{}' keeps weights in '{}', which cannot be used: {}",
                      model.string(), location, why),
          "Keep the model's data files, complete, in its own folder."};
}

}  // namespace

fs::path ExternalData::resolve(const std::string& location) const {
  const fs::path relative(location);
  const auto outside = [&] {
    return bad_data(model_path_, location, "it is outside the model's folder");
  };
  if (relative.is_absolute() || std::count(relative.begin(), relative.end(), "..") > 0) {
    throw outside();
  }
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(model_path_).parent_path(), error);
  fs::path path = fs::canonical(folder / relative, error);
  if (error) throw bad_data(model_path_, location, error.message());
  if (is_inside(path, folder)) return path;
  // A model hub's cache makes both files links into one store.
  const fs::path model = fs::canonical(model_path_, error);
  if (error || path.parent_path() != model.parent_path()) throw outside();
  return path;
}

Constant ExternalData::find(const std::string& location, uint64_t offset) {
  if (!files_.contains(location)) {
    const OpenFile file = open_file(resolve(location));
    if (!file.problem.empty()) throw bad_data(model_path_, location, file.problem);
    Constant content;
    if (const size_t size = file.status.st_size; size > 0) {
      void* data = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor.get(), 0);
      if (data == MAP_FAILED) throw bad_data(model_path_, location, io::error_text(errno));
      content.bytes = {static_cast<const uint8_t*>(data), size};
      content.owner = std::shared_ptr<void>(data, [size](void* mapped) { ::munmap(mapped, size); });
    }
    files_[location] = std::move(content);
  }
  Constant rest = files_[location];
  rest.bytes = rest.bytes.subspan(std::min<uint64_t>(offset, rest.bytes.size()));
  return rest;
}

std::shared_ptr<const Model> load_model(const std::string& path) {
  const std::string expanded = expand_home(path);
  const OpenFile file = open_file(expanded);
  if (!file.problem.empty()) throw unreadable(path, file.problem);
  const struct stat& status = file.status;
  const std::tuple version{expanded,       status.st_dev,         status.st_ino,
                           status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};

  static std::mutex mutex;
  static std::map<std::remove_const_t<decltype(version)>, std::weak_ptr<const Model>> in_use;
  const std::lock_guard lock(mutex);
  std::erase_if(in_use, [](const auto& entry) { return entry.second.expired(); });
  if (auto known = in_use[version].lock()) return known;
  auto model = std::make_shared<Model>(Model{.path = expanded, .file = read_whole(file, path)});
  parse(*model);
  in_use[version] = model;
  return model;
}

}  // namespace framelane::onnx
