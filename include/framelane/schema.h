#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "framelane/image_operation.h"
#include "framelane/optimisations.h"
#include "framelane/properties.h"
#include "framelane/step.h"

namespace framelane {

// Defined in headers of their own, which few modules need.
struct Contract;
class Derivation;
class FramePort;
class InputSelection;
class Manifest;
struct SelectionFacts;
struct TensorSet;

enum class Category { Source, Sink, Transform, Analytics, Controller, Utility };

std::string_view to_string(Category category);

/// Where a pin's frames are.
enum class PinMemory {
  OfDevice,  ///< HOST on the CPU, CUDA_DEVICE on a GPU.
  Host,      ///< As an input, HOST_PINNED does too.
  HostPinned,
  CudaDevice,
  DmaBuf,
  Any,  ///< An input that never forces a copy; an output that is wherever the input was.
};

/// The codec of files whose content alone tells which image format they are.
inline constexpr std::string_view kAnyImageCodec = "image";
/// The codec of video packets, whichever one their stream turns out to have.
inline constexpr std::string_view kAnyVideoCodec = "video";

struct Pin {
  std::string name;
  /// Accepted or produced. An output with none has its input's kinds, formats and codec.
  KindSet kinds;
  /// Of images. An input with none takes any; an output with none has its input's.
  PixelFormatSet formats;
  /// Of encoded frames. An input with none takes any bytes as they are.
  std::string codec;
  PinMemory memory = PinMemory::OfDevice;
  bool required = true;
  /// Payload attachments that an input reads or an output adds, in the step's own memory.
  std::vector<std::string> attachments;
  /// Properties for the decoder inserted after this output, or the encoder before this input.
  Properties codec_properties;
  /// What an input takes as it comes, beside `codec`. With kAnyVideoCodec among them it takes a
  /// video whose codec the plan cannot know. Any other video is decoded and encoded anew, as is
  /// every video when there are `codec_properties`.
  std::vector<std::string> other_codecs;
  /// An output's packets are what was asked for only once decoded, as every fifth frame is.
  bool must_decode = false;
  /// Like an input's `codec_properties`, which override them, but no reason to insert an encoder.
  Properties encoder_defaults;
  /// Of audio: what an input needs, or what an output is known to give. Zero is any.
  int sample_rate = 0;
  int channels = 0;
};

struct Pins {
  std::vector<Pin> inputs;
  std::vector<Pin> outputs;
};

/// Identifies a file whatever its name.
struct FileIdentity {
  uint64_t device = 0;
  uint64_t inode = 0;
};

/// What a module learns from a quick look at its surroundings, before any frame moves.
struct Facts {
  std::optional<uint64_t> frame_count;  ///< Unset for an endless or unknown number.
  int width = 0;                        ///< Of the first picture; zero when unknown.
  int height = 0;
  uint32_t stream_count = 1;  ///< The ids that a source uses; for others, the most that arrive.
  std::string codec;          ///< The commonest among the first inputs; empty when unknown.
  /// Whether the module reads this file, so that no writer replaces it.
  std::function<bool(const FileIdentity&)> reads_file;
  /// Whatever the module wants back in StepSetup, such as a folder's listing.
  std::shared_ptr<const void> state;
  /// The tensors that it must be given, as a network must. The modules before it take after them.
  std::shared_ptr<const TensorSet> takes;
  /// For a run over some of the inputs; null if the module has nothing to say.
  std::shared_ptr<const SelectionFacts> selection;
};

/// A module that the step of the one before it carries out too.
struct FusedModule {
  std::string id;
  std::string type;
  Properties properties;
  Facts facts;
  std::shared_ptr<const Contract> contract;
};

/// What a step is made from.
struct StepSetup {
  std::string id;
  Properties properties;
  Facts facts;
  Optimisations optimisations;
  int threads = 1;            ///< The run's workers, up to one for each core.
  Device* device = nullptr;   ///< Set when the step is placed on one.
  uint32_t first_stream = 0;  ///< For sources: the id of their first stream.
  /// Whether any module of the pipeline reads this file. Never empty.
  std::function<bool(const FileIdentity&)> is_input_file = [](const FileIdentity&) {
    return false;
  };
  /// For decoders: ImageOperation::tolerated_reduction of the only consumer. Never empty.
  std::function<int(const ImageFormat&)> tolerated_reduction = [](const ImageFormat&) { return 1; };
  /// The engine ends each source after this many frames. One that reorders them needs to know.
  std::optional<uint64_t> frame_limit;
  std::shared_ptr<const Contract> contract;   ///< Set for a module that derives values.
  std::shared_ptr<const Manifest> manifest;   ///< Every module's contract; null if none has one.
  std::vector<FusedModule> followers;         ///< The rest of its run of a fusion group, in order.
  std::shared_ptr<FramePort> port;            ///< Set for a module that `has_port`.
  std::shared_ptr<InputSelection> selection;  ///< Null when a source is to read all that it finds.
};

/// Throws Error when the step cannot start.
using StepFactory = std::function<Stages(const StepSetup&)>;

/// What the planner may insert a module for. It sets the property named beside each.
enum class Role {
  None,
  Decoder,    ///< `handles` lists codecs.
  Encoder,    ///< `handles` lists codecs; sets `format` to one.
  Converter,  ///< Sets `accept` to a comma-separated list of pixel formats.
  Transfer,   ///< `handles` lists directions, such as `HostToDevice`; sets `kind` to one, and
              ///< `attachments` (comma-separated) and `content` when attachments must move.
  Resampler,  ///< Sets `sample_rate` and `channels`, where the consumer needs them.
};

std::string_view to_string(Role role);

/// Rough times for placement, in microseconds for each megapixel of input, on one core or the GPU.
struct Cost {
  double cpu = 0;
  double cuda = 0;
  double cuda_start = 0;  ///< Microseconds, once, that its GPU library adds to starting CUDA.
};

/// One module of those that a composite stands for.
struct CompositePart {
  std::string name;  ///< Its id is the composite's, an underscore, and this.
  std::string type;
  Properties properties;
  /// For what neither `properties` nor inference gives, and the file that those come from.
  Properties fallbacks;
  std::string fallback_source;
};

/// Everything about a module type, declared once beside its code. Exactly one of `create`,
/// `create_operation` and `expand` is set, except that a CUDA-only module sets none.
struct ModuleSchema {
  std::string name;
  Category category = Category::Transform;
  std::string version = "1.0";
  std::string help;
  std::vector<std::string> tags;
  Pins pins;
  std::vector<PropertySpec> properties;

  Role role = Role::None;
  std::vector<std::string> handles;
  Cost cost;

  /// Checks properties against each other, throwing Error, and narrows the pins to suit them.
  std::function<void(const Properties&, Pins&)> configure;
  /// Throws Error when the module could not run, for example for lack of input.
  std::function<Facts(const Properties&)> probe;
  /// Works out values and output tensors from the neighbours', throwing Error if it cannot.
  std::function<void(Derivation&)> derive;

  /// The CPU implementation.
  StepFactory create;
  /// An image operation, which runs on every device and can be fused.
  std::function<std::shared_ptr<const ImageOperation>(const Properties&)> create_operation;
  /// The heaviest kind of fragment that the operation offers.
  FragmentKind fragment_kind = FragmentKind::Point;
  /// A composite: the chain of modules that takes its place.
  std::function<std::vector<CompositePart>(const Properties&, const Facts&)> expand;

  /// Whether the family's CUDA half registers an implementation.
  bool has_cuda = false;
  /// Why CUDA does not suit these properties and this input; empty when it does.
  std::function<std::string(const Properties&, const Facts& input)> cuda_objection;
  /// The CUDA implementation may hand single frames to the CPU one (StepContext::refuse).
  bool falls_back_to_cpu = false;
  /// Neighbours with the same group, on one device, become one step, which the first one makes.
  std::string fusion_group;
  /// Whether the CUDA implementation is one step that queues its work with StepContext::launch.
  /// Neighbours that all do take the same batches, and their work is one graph. A call that uses
  /// StepContext::stream stays in order, but splits that graph.
  std::function<bool(const Properties&)> shares_graph;
  /// Where it runs unless the user pins it elsewhere, as if `device` had been given.
  std::optional<DeviceKind> pinned;
  /// Whether it exchanges frames with the host program, through StepSetup::port.
  bool has_port = false;
  /// Whether it is a source of files that obeys StepSetup::selection.
  bool selects_inputs = false;

  bool runs_on(DeviceKind device) const;
  const PropertySpec* property(std::string_view property_name) const;
  /// Defaults, overlaid with `given`, coerced. Throws Error at the first bad or missing value.
  Properties complete(const Properties& given) const;
};

}  // namespace framelane
