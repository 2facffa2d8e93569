// The chain workload as one NPP call a step. Prints the seconds of each of REPEATS warm runs.
#include <cuda_runtime.h>
#include <nppi_color_conversion.h>
#include <nppi_filtering_functions.h>
#include <nppi_geometry_transforms.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

constexpr int kDistinctFrames = 64;
constexpr NppiSize kFull{3840, 2160};
constexpr NppiSize kHalf{1920, 1080};
constexpr size_t kLumaBytes = size_t{kFull.width} * kFull.height;
constexpr size_t kHalfBytes = size_t{3} * kHalf.width * kHalf.height;

/// NPP's warnings are positive.
void check(NppStatus status) {
  if (status >= 0) return;
  std::fprintf(stderr, "NPP status %d\n", status);
  std::exit(1);
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

Npp8u* allocate(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return static_cast<Npp8u*>(memory);
}

NppStreamContext make_context() {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  NppStreamContext context{};
  context.nStreamFlags = cudaStreamNonBlocking;
  check(cudaStreamCreateWithFlags(&context.hStream, context.nStreamFlags));
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}

std::vector<Npp8u*> random_frames() {
  std::mt19937_64 random(1);
  std::vector<uint64_t> words(kLumaBytes * 3 / 2 / 8);
  std::vector<Npp8u*> frames(kDistinctFrames);
  for (Npp8u*& frame : frames) {
    for (uint64_t& word : words) word = random();
    frame = allocate(words.size() * 8);
    check(cudaMemcpy(frame, words.data(), words.size() * 8, cudaMemcpyHostToDevice));
  }
  check(cudaDeviceSynchronize());
  return frames;
}

struct Chain {
  NppStreamContext context = make_context();
  Npp8u* rgb = allocate(kLumaBytes * 3);
  Npp8u* half = allocate(kHalfBytes);
  Npp8u* blurred = allocate(kHalfBytes);
  Npp8u* adjusted = allocate(kHalfBytes);

  void enqueue(const Npp8u* frame) const {
    constexpr Npp32f kGainAndBias[3][4]{{1.2F, 0, 0, 9}, {0, 1.2F, 0, 9}, {0, 0, 1.2F, 9}};
    constexpr int kFullStride = 3 * kFull.width;
    constexpr int kHalfStride = 3 * kHalf.width;
    const Npp8u* planes[]{frame, frame + kLumaBytes};
    check(nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx(planes, kFull.width, rgb, kFullStride, kFull, context));
    check(nppiResize_8u_C3R_Ctx(rgb, kFullStride, kFull, {0, 0, kFull.width, kFull.height}, half,
                                kHalfStride, kHalf, {0, 0, kHalf.width, kHalf.height},
                                NPPI_INTER_LINEAR, context));
    check(nppiFilterGaussBorder_8u_C3R_Ctx(half, kHalfStride, kHalf, {0, 0}, blurred, kHalfStride,
                                           kHalf, NPP_MASK_SIZE_5_X_5, NPP_BORDER_REPLICATE,
                                           context));
    check(nppiColorTwist32f_8u_C3R_Ctx(blurred, kHalfStride, adjusted, kHalfStride, kHalf,
                                       kGainAndBias, context));
  }
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fprintf(stderr, "usage: chain_npp COUNT REPEATS\n");
    return 3;
  }
  const int count = std::atoi(argv[1]);
  const int repeats = std::atoi(argv[2]);
  const Chain chain;
  const std::vector<Npp8u*> frames = random_frames();
  for (int run = 0; run <= repeats; ++run) {
    const auto start = std::chrono::steady_clock::now();
    for (int index = 0; index < count; ++index) chain.enqueue(frames[index % kDistinctFrames]);
    check(cudaStreamSynchronize(chain.context.hStream));
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (run > 0) std::printf("%.9f\n", elapsed.count());
  }
  return 0;
}
