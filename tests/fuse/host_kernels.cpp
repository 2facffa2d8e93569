#include "fuse/host_kernels.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <sstream>

#include "framelane/pipeline.h"
#include "fuse/pictures.h"
#include "support/temp_folder.h"

namespace framelane::testing {
namespace {

/// What run_kernel() does, one thread after another between its barriers.
constexpr std::string_view kDriver = R"(
#include <new>
namespace framelane::kernel {
template <class Program>
void run_on_host(const void* bytes) {
  const auto& job = *static_cast<const typename Program::Job*>(bytes);
  for (int tile = 0; tile < job.header.tile_count; ++tile) {
    if constexpr (Program::kHasStencil) {
      using Walker = StencilWalker<Program>;
      typename Walker::Band band;
      typename Walker::RowMap rows;
      __builtin_memset(band, 0xFF, sizeof band);
      __builtin_memset(rows, 0x7F, sizeof rows);
      alignas(Walker) unsigned char storage[kThreads * sizeof(Walker)];
      auto* walkers = reinterpret_cast<Walker*>(storage);
      for (int t = 0; t < kThreads; ++t) (new (walkers + t) Walker(job, tile, t))->map_rows(rows);
      for (int t = 0; t < kThreads; ++t) walkers[t].prime(rows);
      for (int row = 0; row < walkers[0].rows(); row += kBandRows) {
        for (int t = 0; t < kThreads; ++t) walkers[t].fill(rows, row, band);
        for (int t = 0; t < kThreads; ++t) walkers[t].drain(row, band);
      }
    } else {
      for (int t = 0; t < kThreads; ++t) run_plain<Program>(job, tile, t);
    }
  }
}
}
)";

/// A misaligned access, which a GPU refuses, and an index outside an array both trap.
constexpr std::string_view kOptions =
    "-std=c++20 -O0 -shared -fPIC -fvisibility=hidden -fno-exceptions -pipe "
    "-fsanitize=alignment,bounds -fsanitize-undefined-trap-on-error";

using Kernels = std::vector<std::pair<const std::string, void (*)(const void*)>*>;

/// Include guards keep one copy of the headers that the sources share.
void compile_together(const Kernels& kernels) {
  const TempFolder folder;
  std::string text;
  std::string entries;
  for (size_t i = 0; i < kernels.size(); ++i) {
    text +=
        fmt::format("#define Generated Generated{}\n{}#undef Generated\n", i, kernels[i]->first);
    entries += fmt::format("framelane::kernel::run_on_host<framelane::kernel::Generated{}>,\n", i);
  }
  std::ofstream(folder / "kernels.cpp")
      << text << kDriver << "[[gnu::visibility(\"default\")]] void (*entries[])(const void*) = {\n"
      << entries << "};\n";
  const std::string command =
      fmt::format("cd '{}' && '{}' {} kernels.cpp -o kernels.so 2> log", folder.path().string(),
                  FRAMELANE_HOST_COMPILER, kOptions);
  void* library = std::system(command.c_str()) == 0
                      ? dlopen((folder / "kernels.so").c_str(), RTLD_NOW)
                      : nullptr;
  if (library == nullptr) {
    std::ostringstream log;
    log << command << " failed:\n" << std::ifstream(folder / "log").rdbuf();
    throw std::runtime_error(log.str());
  }
  const auto* table = static_cast<void (**)(const void*)>(dlsym(library, "entries"));
  for (size_t i = 0; i < kernels.size(); ++i) kernels[i]->second = table[i];
}

template <class Visit>
void for_each_row(const ImageFormat& format, Visit visit) {
  for (int plane = 0; plane < info(format.pixels).plane_count; ++plane) {
    for (int y = 0; y < format.plane_height(plane); ++y) visit(plane, y, format.row_bytes(plane));
  }
}

void copy_pixels(const ImageView& from, const ImageView& to) {
  for_each_row(from.format, [&](int plane, int y, size_t bytes) {
    std::copy_n(from.planes[plane].row(y), bytes, to.planes[plane].row(y));
  });
}

/// An image whose rows have noise on every side.
class GuardedImage {
 public:
  GuardedImage(const ImageFormat& format, size_t alignment) : view_{.format = format} {
    constexpr int kGuardRows = 2;
    const size_t widest = std::max(format.row_bytes(0), 2 * static_cast<size_t>(format.width) + 2);
    const size_t stride = (widest / 32 + 2) * 32 + alignment;
    const size_t plane_size = stride * (format.height + 2 * kGuardRows);
    const int plane_count = info(format.pixels).plane_count;
    buffer_ = host_pool().allocate(alignment + plane_count * plane_size);
    Random random(stride);
    before_.resize(buffer_->size());
    for (uint8_t& byte : before_) byte = static_cast<uint8_t>(random());
    std::ranges::copy(before_, buffer_->data());
    for (int plane = 0; plane < plane_count; ++plane) {
      view_.planes[plane] = {buffer_->data() + alignment + plane * plane_size + kGuardRows * stride,
                             static_cast<ptrdiff_t>(stride)};
    }
  }

  const ImageView& view() const { return view_; }

  void check_guards() {
    for_each_row(view_.format, [&](int plane, int y, size_t bytes) {
      const uint8_t* row = view_.planes[plane].row(y);
      std::copy_n(row, bytes, before_.begin() + (row - buffer_->data()));
    });
    if (!std::equal(before_.begin(), before_.end(), buffer_->data())) {
      throw std::runtime_error("a kernel wrote outside " + to_string(view_.format));
    }
  }

 private:
  ImageView view_;
  std::shared_ptr<Buffer> buffer_;
  std::vector<uint8_t> before_;
};

}  // namespace

void HostKernels::add(const fuse::Program& program) {
  for (const fuse::Kernel& kernel : program.kernels) kernels_.try_emplace(kernel.source);
}

void HostKernels::compile() {
  constexpr size_t kFewestWorthACompiler = 16;
  std::vector<Kernels> shares(
      std::min<size_t>(available_cores(), 1 + kernels_.size() / kFewestWorthACompiler));
  size_t turn = 0;
  for (auto& kernel : kernels_) shares[turn++ % shares.size()].push_back(&kernel);
  std::vector<std::future<void>> compilers(shares.size());
  std::ranges::transform(shares, compilers.begin(), [](const Kernels& share) {
    return std::async(std::launch::async, compile_together, share);
  });
  for (auto& compiler : compilers) compiler.get();
}

void HostKernels::run(const fuse::Program& program, std::span<const ImageView> images,
                      int tile_rows) const {
  for (const fuse::Kernel& kernel : program.kernels) {
    const auto job = host_pool().allocate(kernel.job.size());
    kernel.write_job(images, tile_rows, job->data());
    kernels_.at(kernel.source)(job->data());
  }
}

Payload HostKernels::run(const fuse::Program& program, const Payload& input, int tile_rows) const {
  constexpr size_t kStoreAlignment = 16;
  std::vector<GuardedImage> images;
  std::vector<ImageView> views;
  for (const ImageFormat& format : program.images) {
    const size_t alignment = images.empty() ? fuse::load_alignment(format.pixels) : kStoreAlignment;
    views.push_back(images.emplace_back(format, alignment).view());
  }
  copy_pixels(input.image(), views.front());
  run(program, views, tile_rows);
  for (GuardedImage& image : images) image.check_guards();
  Payload result = Payload::allocate(program.images[program.result], host_pool());
  copy_pixels(views[program.result], result.image());
  return result;
}

}  // namespace framelane::testing
