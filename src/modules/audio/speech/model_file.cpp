#include "modules/audio/speech/model_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "framelane/diagnostic.h"

namespace framelane::audio {
namespace {

constexpr int32_t kMagic = 0x67676D6C;
constexpr int kSpectrumBins = 201;
constexpr int kMostLayers = 32;
constexpr int kWidestState = 2048;
constexpr int kLongestName = 1024;
/// The file's type also holds the version of its quantisation, times this.
constexpr int kVersionFactor = 1000;

/// One of ggml's ways to store numbers, in blocks.
struct NumberType {
  int32_t file_type;
  int32_t tensor_type;
  int64_t block_values;
  int64_t block_bytes;
};

constexpr std::array<NumberType, 12> kNumberTypes{{{0, 0, 1, 4},
                                                   {1, 1, 1, 2},
                                                   {2, 2, 32, 18},
                                                   {3, 3, 32, 20},
                                                   {8, 6, 32, 22},
                                                   {9, 7, 32, 24},
                                                   {7, 8, 32, 34},
                                                   {10, 10, 256, 84},
                                                   {11, 11, 256, 110},
                                                   {12, 12, 256, 144},
                                                   {13, 13, 256, 176},
                                                   {14, 14, 256, 210}}};

class ModelWalk {
 public:
  ModelWalk(const std::string& path, uintmax_t size)
      : path_(path), file_(path, std::ios::binary), left_(static_cast<int64_t>(size)) {
    if (!file_) refuse("it cannot be opened");
  }

  void run() {
    if (left_ < 4 || number() != kMagic) refuse("it does not start as one");
    const int vocabulary = expect("number of tokens", 51'864, 51'866);
    expect("length of sound", 1500, 1500);
    const int state = expect("width", 1, kWidestState);
    const int encoder_layers = read_stack(state);
    expect("length of text", 448, 448);
    expect("width of the decoder", state, state);
    const int decoder_layers = read_stack(state);
    const int bands = expect("number of mel bands", 80, 128);
    read_file_type(state);

    expect("number of filters", bands, bands);
    expect("length of a filter", kSpectrumBins, kSpectrumBins);
    skip(int64_t{bands} * kSpectrumBins * 4);
    for (int tokens = expect("number of spelt tokens", 50'256, vocabulary); tokens > 0; --tokens) {
      skip(expect("length of a token", 0, kLongestName));
    }
    for (int tensors = 11 + 15 * encoder_layers + 24 * decoder_layers; tensors > 0; --tensors) {
      skip_tensor();
    }
    if (left_ > 0) refuse("more follows its last tensor");
  }

 private:
  /// Returns the number of layers.
  int read_stack(int state) {
    if (state % expect("number of heads", 1, state) != 0) refuse("its heads differ in width");
    return expect("number of layers", 1, kMostLayers);
  }

  void read_file_type(int state) {
    const int32_t type = number() % kVersionFactor;
    const auto* found = std::ranges::find(kNumberTypes, type, &NumberType::file_type);
    if (type == 0) refuse("its weights are 32-bit floats, which whisper.cpp does not run");
    if (found == kNumberTypes.end() || state % found->block_values != 0) {
      refuse(fmt::format("its weights have the unsupported type {}", type));
    }
  }

  void skip_tensor() {
    const int dimensions = expect("rank of a tensor", 1, 3);
    const int name_length = expect("length of a tensor's name", 1, kLongestName);
    const auto* type = std::ranges::find(kNumberTypes, number(), &NumberType::tensor_type);
    if (type == kNumberTypes.end()) refuse("a tensor has an unsupported type");
    int64_t values = 1;
    for (int side = 0; side < dimensions; ++side) values *= expect("side of a tensor", 1, 1 << 16);
    skip(name_length + values / type->block_values * type->block_bytes);
  }

  void take(int64_t bytes) {
    if (bytes > left_) refuse("it is cut short");
    left_ -= bytes;
  }

  void skip(int64_t bytes) {
    take(bytes);
    // A seek would drop the buffer for each of 50,000 tokens.
    bytes <= kLongestName ? file_.ignore(bytes) : file_.seekg(bytes, std::ios::cur);
  }

  int32_t number() {
    int32_t value = 0;
    take(sizeof value);
    if (!file_.read(reinterpret_cast<char*>(&value), sizeof value)) refuse("it cannot be read");
    return value;
  }

  int expect(std::string_view what, int least, int most) {
    const int32_t value = number();
    if (value >= least && value <= most) return value;
    refuse(fmt::format("its {} is {}; expected {}{}", what, value, least,
                       least == most ? "" : fmt::format(" to {}", most)));
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    throw Error("E970", fmt::format("'{}' is no Whisper model in ggml's format: {}", path_, reason),
                "Download a ggml-*.bin model for whisper.cpp, or make one with "
                "scripts/whisper_model.py.");
  }

  const std::string& path_;
  std::ifstream file_;
  int64_t left_;  // Bytes.
};

}  // namespace

void check_model_file(const std::string& path) {
  std::error_code problem;
  const uintmax_t size = std::filesystem::file_size(path, problem);
  if (problem) {
    throw Error("E600", fmt::format("cannot read the model '{}': {}", path, problem.message()),
                "Name a ggml-*.bin file. A relative path starts at the working folder.");
  }
  ModelWalk(path, size).run();
}

}  // namespace framelane::audio
