#include "cuda/loaded_kernel.h"

#include <mutex>
#include <unordered_map>

#include "core/shared_library.h"
#include "fuse/kernel/tiles.h"
#include "fuse/program.h"

namespace framelane::cuda {
namespace {

template <class Function>
Function driver_function(const char* name) {
  return reinterpret_cast<Function>(load_symbol("libcuda.so.1", name));
}

/// Looked up at run time, so that this library builds and loads where there is no driver.
struct Driver {
  decltype(&cuModuleLoadData) load = driver_function<decltype(load)>("cuModuleLoadData");
  decltype(&cuModuleGetFunction) find = driver_function<decltype(find)>("cuModuleGetFunction");
  decltype(&cuLaunchKernel) launch = driver_function<decltype(launch)>("cuLaunchKernel");
  decltype(&cuCtxGetCurrent) context = driver_function<decltype(context)>("cuCtxGetCurrent");
};

/// The driver's calls, unlike the runtime's, need the thread to have made the context current.
const Driver& driver() {
  thread_local const cudaError_t context_status = cudaSetDevice(0);
  check(context_status, "use the device");
  static const Driver functions;
  return functions;
}

/// The two interfaces number their errors alike.
void check_driver(CUresult result, std::string_view action) {
  check(static_cast<cudaError_t>(result), action);
}

}  // namespace

const LoadedKernel& LoadedKernel::get(const std::string& source) {
  struct Entry {
    std::mutex loading;
    LoadedKernel kernel;
  };
  static std::mutex mutex;
  static auto& entries = *new std::unordered_map<std::string, Entry>;

  std::unique_lock lock(mutex);
  Entry& entry = entries[source];
  lock.unlock();
  const std::lock_guard loading(entry.loading);
  if (entry.kernel.function_ == nullptr) {
    entry.kernel.function_ = LoadedModule(source, Arithmetic::Fast).find(fuse::kKernelName);
  }
  return entry.kernel;
}

void LoadedKernel::launch(cudaStream_t stream, int blocks_per_job, int job_count,
                          const void* jobs) const {
  void* arguments[] = {static_cast<void*>(&jobs)};
  check_driver(driver().launch(function_, blocks_per_job, job_count, 1, kernel::kThreads, 1, 1, 0,
                               stream, arguments, nullptr),
               "launch a kernel");
}

LoadedModule::LoadedModule(const std::string& source, Arithmetic arithmetic) {
  const std::string code =
      compile_kernel_cached(source, device_facts().architecture, kernel_cache_folder(), arithmetic);
  check_driver(driver().load(&module_, code.data()), "load a kernel");
}

CUfunction LoadedModule::find(const char* name) const {
  CUfunction function = nullptr;
  check_driver(driver().find(&function, module_, name), "find a kernel");
  return function;
}

void LoadedModule::launch(CUfunction kernel, cudaStream_t stream, int blocks, int threads,
                          const void* argument) {
  void* arguments[] = {const_cast<void*>(argument)};
  check_driver(driver().launch(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, nullptr),
               "launch a kernel");
}

CUcontext driver_context() {
  CUcontext context = nullptr;
  check_driver(driver().context(&context), "name its context");
  return context;
}

}  // namespace framelane::cuda
