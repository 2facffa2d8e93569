// The entries of ONNX Runtime's C interface that are used here. Its table of functions only ever
// grows, so a position means the same in every release.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "modules/tensor/infer/ort/library.h"

namespace framelane::ort {

/// Release 1.16 is the first with all of them.
inline constexpr uint32_t kApiVersion = 16;

struct Env;
struct MemoryInfo;
struct ProviderOptions;
struct RunOptions;
struct SessionHandle;
struct SessionOptions;
struct ShapeInfo;
struct Status;
struct Value;

/// Throws Error E527 with ONNX Runtime's message, unless `status` is null.
void check(Status* status);

/// A function that returns a status.
template <size_t Position, class... Arguments>
struct Call {
  void operator()(Arguments... arguments) const {
    check(reinterpret_cast<Status* (*)(Arguments...)>(library().functions[Position])(arguments...));
  }
};

template <size_t Position>
struct Release {
  void operator()(void* object) const {
    reinterpret_cast<void (*)(void*)>(library().functions[Position])(object);
  }
};

using Texts = const char* const*;

inline constexpr size_t kGetErrorMessage = 2;
inline constexpr size_t kGetAvailableProviders = 125;
inline constexpr size_t kReleaseAvailableProviders = 126;

inline constexpr Call<3, int, const char*, Env**> kCreateEnv;
inline constexpr Call<6, const Env*> kDisableTelemetryEvents;
inline constexpr Call<7, const Env*, const char*, const SessionOptions*, SessionHandle**>
    kCreateSession;
inline constexpr Call<8, const Env*, const void*, size_t, const SessionOptions*, SessionHandle**>
    kCreateSessionFromArray;
inline constexpr Call<9, SessionHandle*, const RunOptions*, Texts, const Value* const*, size_t,
                      Texts, size_t, Value**>
    kRun;
inline constexpr Call<10, SessionOptions**> kCreateSessionOptions;
inline constexpr Call<24, SessionOptions*, int> kSetIntraOpNumThreads;
inline constexpr Call<39, RunOptions**> kCreateRunOptions;
inline constexpr Call<49, const MemoryInfo*, void*, size_t, const int64_t*, size_t, int, Value**>
    kCreateTensorWithDataAsOrtValue;
inline constexpr Call<51, Value*, void**> kGetTensorMutableData;
inline constexpr Call<60, const ShapeInfo*, int*> kGetTensorElementType;
inline constexpr Call<61, const ShapeInfo*, size_t*> kGetDimensionsCount;
inline constexpr Call<62, const ShapeInfo*, int64_t*, size_t> kGetDimensions;
inline constexpr Call<65, const Value*, ShapeInfo**> kGetTensorTypeAndShape;
inline constexpr Call<68, const char*, int, int, int, MemoryInfo**> kCreateMemoryInfo;
inline constexpr Call<130, SessionOptions*, const char*, const char*> kAddSessionConfigEntry;
inline constexpr Call<165, RunOptions*, const char*, const char*> kAddRunConfigEntry;

using OwnedStatus = std::unique_ptr<Status, Release<93>>;
using OwnedMemoryInfo = std::unique_ptr<MemoryInfo, Release<94>>;
using OwnedSession = std::unique_ptr<SessionHandle, Release<95>>;
using OwnedValue = std::unique_ptr<Value, Release<96>>;
using OwnedRunOptions = std::unique_ptr<RunOptions, Release<97>>;
using OwnedShapeInfo = std::unique_ptr<ShapeInfo, Release<99>>;
using OwnedSessionOptions = std::unique_ptr<SessionOptions, Release<100>>;

/// The two GPU providers have functions of the same form.
template <size_t Append, size_t Create, size_t Update, size_t Free, size_t UpdateWithValue>
struct Provider {
  using Owned = std::unique_ptr<ProviderOptions, Release<Free>>;
  static constexpr Call<Append, SessionOptions*, const ProviderOptions*> kAppend{};
  static constexpr Call<Create, ProviderOptions**> kCreateOptions{};
  static constexpr Call<Update, ProviderOptions*, Texts, Texts, size_t> kUpdateOptions{};
  static constexpr Call<UpdateWithValue, ProviderOptions*, const char*, void*> kSetPointer{};
};

using TensorRtProvider = Provider<170, 171, 172, 174, 261>;
using CudaProvider = Provider<204, 205, 206, 208, 263>;

/// Calls a function whose last argument receives a new object.
template <class Owned, class Function, class... Arguments>
Owned create(Function function, Arguments... arguments) {
  typename Owned::pointer object = nullptr;
  function(arguments..., &object);
  return Owned(object);
}

}  // namespace framelane::ort
