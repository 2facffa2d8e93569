#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "graph/text.h"
#include "plan/bundling.h"
#include "plan/passes.h"

namespace framelane::planner {
namespace {

/// What a decoder of whole sound files handles.
constexpr const char* kAnyAudioCodec = "audio";

bool takes(const Pin& pin, FrameKind kind) { return pin.kinds.empty() || pin.kinds.contains(kind); }

bool needs_pixels(const Pin& pin) {
  return takes(pin, FrameKind::Image) && !takes(pin, FrameKind::Encoded);
}

bool needs_samples(const Pin& pin) { return pin.kinds == KindSet{FrameKind::Audio}; }

bool needs_encoding(const Pin& pin) {
  return takes(pin, FrameKind::Encoded) && !takes(pin, FrameKind::Image) && !pin.codec.empty() &&
         pin.codec != kAnyImageCodec;
}

bool takes_as_it_comes(const Pin& pin, std::string_view codec) {
  return codec == pin.codec || std::ranges::count(pin.other_codecs, codec) > 0;
}

std::string describe(KindSet kinds) {
  std::string text;
  for (const FrameKind kind : kinds.values()) {
    text += fmt::format("{}{}", text.empty() ? "" : " or ", to_string(kind));
  }
  return text;
}

/// Such as `16000 Hz in 1 channel`, less what is zero.
std::string describe_sound(int sample_rate, int channels) {
  const std::string rate = sample_rate > 0 ? fmt::format("{} Hz", sample_rate) : "";
  return channels > 0 ? rate + (rate.empty() ? "" : " in ") + count_of(channels, "channel") : rate;
}

void merge_sound(const Flow& flow, Flow& merged) {
  const bool is_first = !merged.kinds.contains(FrameKind::Audio);
  merged.sample_rate = is_first || merged.sample_rate == flow.sample_rate ? flow.sample_rate : 0;
  merged.channels = is_first || merged.channels == flow.channels ? flow.channels : 0;
}

/// Everything that may reach a node, on any pin.
Flow merge_inputs(const Node& node, const Draft& draft) {
  Flow merged;
  for (const auto& input : node.inputs) {
    if (!input || is_bundled(node, &input - node.inputs.data())) continue;
    const Flow& flow = draft.flow(*input);
    if (flow.kinds.contains(FrameKind::Encoded)) {
      if (!merged.kinds.contains(FrameKind::Encoded)) {
        merged.codec = flow.codec;
        merged.decoder_properties = flow.decoder_properties;
      } else if (merged.codec != flow.codec) {
        const bool is_video = merged.codec == kAnyVideoCodec || flow.codec == kAnyVideoCodec;
        merged.codec = is_video ? kAnyVideoCodec : kAnyImageCodec;
      }
      merged.must_decode |= flow.must_decode;
    }
    if (flow.kinds.contains(FrameKind::Audio)) merge_sound(flow, merged);
    merged.kinds = merged.kinds | flow.kinds;
    merged.formats = merged.formats | flow.formats;
  }
  return merged;
}

Flow output_flow(const Pin& pin, const Flow& input) {
  Flow flow = pin.kinds.empty() ? input
                                : Flow{pin.kinds, input.formats, pin.codec, pin.codec_properties,
                                       pin.must_decode};
  if (pin.sample_rate > 0) flow.sample_rate = pin.sample_rate;
  if (pin.channels > 0) flow.channels = pin.channels;
  if (!pin.formats.empty()) flow.formats = pin.formats;
  if (flow.formats.empty()) flow.formats = all_pixel_formats();
  if (!flow.kinds.contains(FrameKind::Image)) flow.formats = {};
  return flow;
}

void set_flows(Node& node, const Draft& draft) {
  const Flow input = merge_inputs(node, draft);
  for (const Pin& pin : node.pins.outputs) {
    Flow& flow = node.flows.emplace_back(output_flow(pin, input));
    if (node.schema().role != Role::Resampler) continue;
    if (flow.sample_rate == 0) flow.sample_rate = input.sample_rate;
    if (flow.channels == 0) flow.channels = input.channels;
  }
}

/// A copy that the user put ahead of a step that needs pixels is meant to move those pixels, so
/// the decoder belongs before it, and before a wait that follows it.
void narrow_transfers(std::vector<Node>& nodes) {
  for (size_t index = nodes.size(); index-- > 0;) {
    const Node& node = nodes[index];
    for (size_t pin = 0; pin < node.inputs.size(); ++pin) {
      if (!node.inputs[pin] || !needs_pixels(node.pins.inputs[pin])) continue;
      Node& producer = nodes[node.inputs[pin]->node];
      if (producer.pins.inputs.empty()) continue;
      Pin& input = producer.pins.inputs[0];
      const bool is_wait = input.kinds == kAnyKind && input.memory == PinMemory::CudaDevice;
      if (producer.schema().role != Role::Transfer && !is_wait) continue;
      input.kinds = node.pins.inputs[pin].kinds;
    }
  }
}

/// A host program that has not said what it gives is taken to give what the next module takes, and
/// pictures where that leaves a choice.
void narrow_open_sources(std::vector<Node>& nodes) {
  for (const Node& node : nodes) {
    for (size_t pin = 0; pin < node.inputs.size(); ++pin) {
      if (!node.inputs[pin] || !nodes[node.inputs[pin]->node].schema().has_port) continue;
      KindSet& given = nodes[node.inputs[pin]->node].pins.outputs[node.inputs[pin]->pin].kinds;
      const Pin& input = node.pins.inputs[pin];
      if (given != kAnyKind || (node.pins.outputs.empty() && input.kinds == kAnyKind)) continue;
      const bool pictures = takes(input, FrameKind::Image) ||
                            (needs_encoding(input) && input.codec != kAnyVideoCodec);
      given = pictures ? KindSet{FrameKind::Image} : input.kinds;
    }
  }
}

class Negotiator {
 public:
  Negotiator(Draft& draft, Registry& registry)
      : draft_(draft), registry_(registry), rewriter_(draft) {}

  void run() {
    while (auto node = rewriter_.next()) {
      for (size_t pin = 0; pin < node->inputs.size(); ++pin) {
        std::optional<Port>& input = node->inputs[pin];
        // A flow with no kinds comes from a mistake that has been reported.
        if (!input || draft_.flow(*input).kinds.empty()) continue;
        try {
          input = adapt(*input, *node, node->pins.inputs[pin]);
        } catch (const Error& error) {
          draft_.issues.push_back(located(error, node->location));
          input.reset();
        }
      }
      set_flows(*node, draft_);
      rewriter_.keep(std::move(*node));
    }
  }

 private:
  /// The port that gives `pin` what it takes: `from`, or something inserted after it.
  Port adapt(Port from, const Node& consumer, const Pin& pin) {
    if (carries(from, FrameKind::Encoded)) {
      if (needs_pixels(pin)) {
        from = decode(from, consumer, quote(consumer.module.id) + " needs pixels");
      } else if (needs_samples(pin) && !carries(from, FrameKind::Audio)) {
        from = decode_sound(from, consumer);
      } else if (takes(pin, FrameKind::Image) && joins_pixels(from, consumer)) {
        from = decode(from, consumer, quote(consumer.module.id) + " joins them with pixels");
      } else if (takes(pin, FrameKind::Image) && draft_.flow(from).must_decode &&
                 consumer.pins.outputs.empty()) {
        from = decode(from, consumer, "only a decoder can pick and order them as asked");
      } else if (takes(pin, FrameKind::Encoded) && needs_transcoding(from, consumer, pin)) {
        from = decode(
            from, consumer,
            quote(consumer.module.id) + (pin.codec.empty() ? " takes a video only as pictures"
                                                           : " needs them encoded anew"));
      }
    }
    if (carries(from, FrameKind::Image) && needs_encoding(pin)) return encode(from, consumer, pin);
    if (carries(from, FrameKind::Encoded)) refuse_idle_settings(from, consumer, pin);
    if (!pin.kinds.empty() && (draft_.flow(from).kinds & pin.kinds).empty()) {
      throw mismatch(
          from, consumer, describe(draft_.flow(from).kinds), describe(pin.kinds),
          carries(from, FrameKind::Records) && pin.codec == kSourceCodec
              ? "Name a .jsonl or .txt file, or set format to jsonl or text."
              : "Connect modules that agree; `framelane describe TYPE` shows their pins.");
    }
    if (carries(from, FrameKind::Audio)) from = resample(from, consumer, pin);
    return convert(from, consumer, pin.formats, quote(consumer.module.id));
  }

  /// Throws Error for settings meant for an inserted codec where none is inserted. Ignoring them
  /// could publish metadata that the user asked to strip, or lift a limit.
  void refuse_idle_settings(Port from, const Node& consumer, const Pin& pin) const {
    const auto& for_encoder = pin.codec_properties.values();
    if (!for_encoder.empty()) {
      throw Error("E206",
                  fmt::format("'{}' can have no effect, because {} writes what {} has encoded",
                              for_encoder.begin()->first, quote(consumer.module.id), name_of(from)),
                  "Set it on the encoder, or let one be inserted for an image format.");
    }
    const auto& for_decoder = draft_.flow(from).decoder_properties.values();
    if (!for_decoder.empty() && consumer.schema().role == Role::Decoder) {
      throw Error("E206",
                  fmt::format("the reader's '{}' can have no effect, because {} does the decoding",
                              for_decoder.begin()->first, quote(consumer.module.id)),
                  fmt::format("Set it on {}.", quote(consumer.module.id)));
    }
  }

  /// Whether encoded pictures would leave `consumer` mixed with raw ones, which no decoder takes.
  bool joins_pixels(Port from, const Node& consumer) {
    const auto passes_on = [](const Pin& output) { return output.kinds.empty(); };
    const auto is_raw = [&](const auto& port) { return port && carries(*port, FrameKind::Image); };
    const std::string& codec = draft_.flow(from).codec;
    return std::ranges::any_of(consumer.pins.outputs, passes_on) &&
           std::ranges::any_of(consumer.inputs, is_raw) &&
           (codec == kSourceCodec || codec == kAnyVideoCodec || is_image_codec(codec));
  }

  /// Throws Error for two definite codecs that differ: the user chose both.
  bool needs_transcoding(Port from, const Node& consumer, const Pin& pin) {
    const std::string& codec = draft_.flow(from).codec;
    // With no codec of its own, an input that lists others takes any bytes but a video's.
    if (pin.codec.empty() && !pin.other_codecs.empty()) return is_video_codec(codec);
    if (codec.empty() || pin.codec.empty()) return false;
    if (codec == kAnyVideoCodec) return video_needs_transcoding(from, consumer, pin);
    if (takes_as_it_comes(pin, codec)) return false;
    if (pin.codec == kAnyVideoCodec) {
      if (is_definite_codec(codec)) return false;
      throw mismatch(from, consumer, codec, pin.codec, "Read a video with VideoReader.");
    }
    if (!is_definite_codec(codec)) return pin.codec != kAnyImageCodec;
    if (pin.codec == kSourceCodec) return false;
    if (pin.codec == kAnyImageCodec && is_image_codec(codec)) return false;
    // A source's codec is that of its files, and so no choice.
    if (draft_.nodes[from.node].inputs.empty() && is_definite_codec(pin.codec)) return true;
    throw mismatch(from, consumer, codec, pin.codec,
                   "Make the two formats agree, or remove the encoder and let one be inserted.");
  }

  /// For packets as a file or a camera has them.
  bool video_needs_transcoding(Port from, const Node& consumer, const Pin& pin) const {
    if (pin.codec == kAnyVideoCodec) return false;
    if (pin.codec == kAnyImageCodec) {
      throw mismatch(from, consumer, "video", pin.codec, "Remove it, or use VideoDecode.");
    }
    const std::string& found = draft_.nodes[from.node].leaving.codec;
    const bool fits =
        !pin.other_codecs.empty() && takes_as_it_comes(pin, found.empty() ? kAnyVideoCodec : found);
    return !fits || draft_.flow(from).must_decode || !pin.codec_properties.values().empty();
  }

  bool is_video_codec(const std::string& codec) {
    return codec == kAnyVideoCodec || (is_definite_codec(codec) && !is_image_codec(codec) &&
                                       registry_.find(Role::Decoder, codec) != nullptr);
  }

  bool is_image_codec(const std::string& codec) {
    const ModuleSchema* decoder = registry_.find(Role::Decoder, kAnyImageCodec);
    return decoder != nullptr && std::ranges::count(decoder->handles, codec) > 0;
  }

  Port decode(Port from, const Node& consumer, const std::string& need) {
    const Flow& flow = draft_.flow(from);
    const bool is_named = is_definite_codec(flow.codec) || flow.codec == kAnyVideoCodec;
    const std::string codec(is_named ? flow.codec : kAnyImageCodec);
    return insert(from, consumer,
                  {&require(Role::Decoder, codec, "decodes " + codec, from, consumer),
                   flow.decoder_properties, "_decode", "",
                   fmt::format("{} gives encoded frames and {}", name_of(from), need)});
  }

  /// Only a reader of plain files, whose content alone tells what they are, can give sound.
  Port decode_sound(Port from, const Node& consumer) {
    const std::string& codec = draft_.flow(from).codec;
    if (!codec.empty() && codec != kAnyImageCodec) {
      throw mismatch(from, consumer, codec, "audio",
                     "Read sound, also that of a video, with AudioReader.");
    }
    return insert(
        from, consumer,
        {.schema = &require(Role::Decoder, kAnyAudioCodec, "decodes sound", from, consumer),
         .prefix = "_decode",
         .why = fmt::format("{} gives files and {} needs samples", name_of(from),
                            quote(consumer.module.id))});
  }

  Port resample(Port from, const Node& consumer, const Pin& pin) {
    const Flow& flow = draft_.flow(from);
    // Only what may differ is set, so that consumers that come to the same share a step.
    Properties changes;
    if (pin.sample_rate > 0 && pin.sample_rate != flow.sample_rate) {
      changes.set("sample_rate", int64_t{pin.sample_rate});
    }
    if (pin.channels > 0 && pin.channels != flow.channels) {
      changes.set("channels", int64_t{pin.channels});
    }
    if (changes.values().empty()) return from;
    const std::string given = describe_sound(flow.sample_rate, flow.channels);
    return insert(
        from, consumer,
        {&require(Role::Resampler, "", "resamples sound", from, consumer), changes, "_resample", "",
         fmt::format("{} needs {}, and {} {}", quote(consumer.module.id),
                     describe_sound(pin.sample_rate, pin.channels), name_of(from),
                     given.empty() ? "may give other sound" : "gives " + given)});
  }

  Port encode(Port from, const Node& consumer, const Pin& pin) {
    if (pin.codec == kAnyVideoCodec) {
      throw mismatch(from, consumer, "decoded", "a video's packets",
                     "Connect it straight to the reader, or put VideoEncode ahead of it.");
    }
    Rewriter::Insertion encoder{
        &require(Role::Encoder, pin.codec, "encodes " + pin.codec, from, consumer),
        pin.encoder_defaults, "_encode", "",
        fmt::format(
            "{} needs {}", quote(consumer.module.id),
            pin.codec == kSourceCodec ? "each picture in the format it came in" : pin.codec)};
    for (const auto& [name, value] : pin.codec_properties.values()) {
      encoder.properties.set(name, value);
    }
    encoder.properties.set("format", pin.codec);
    const Pins pins = make_node("", *encoder.schema, encoder.properties).pins;
    if (!pins.inputs.empty()) from = convert(from, consumer, pins.inputs[0].formats, "the encoder");
    return insert(from, consumer, encoder);
  }

  Port convert(Port from, const Node& consumer, PixelFormatSet accepted, const std::string& taker) {
    const PixelFormatSet possible = draft_.flow(from).formats;
    if (accepted.empty() || accepted.contains_all(possible)) return from;
    PixelFormatSet refused;
    PixelFormatSet reached;
    for (const PixelFormat format : possible.values()) {
      if (!accepted.contains(format)) refused.insert(format);
      reached.insert(nearest_format(format, accepted));
    }
    Rewriter::Insertion converter{
        &require(Role::Converter, "", "converts pixel formats", from, consumer),
        {},
        "_convert",
        "",
        fmt::format("{} does not take {}, which may arrive", taker, to_string(refused, ", "))};
    converter.properties.set("accept", to_string(accepted, ","));
    const Port converted = insert(from, consumer, converter);
    draft_.nodes[converted.node].flows[0].formats = reached;
    return converted;
  }

  Port insert(Port from, const Node& consumer, const Rewriter::Insertion& insertion) {
    if (const auto shared = rewriter_.find(from, insertion)) return *shared;
    const Port port = rewriter_.insert(from, consumer, insertion);
    set_flows(draft_.nodes[port.node], draft_);
    return port;
  }

  const ModuleSchema& require(Role role, const std::string& subject, const std::string& job,
                              Port from, const Node& consumer) {
    if (const ModuleSchema* schema = registry_.find(role, subject)) return *schema;
    throw Error("E304",
                fmt::format("{} cannot feed {}: no installed module {}", name_of(from),
                            quote(consumer.module.id), job),
                "Choose another format, or install the family that has such a module.");
  }

  Error mismatch(Port from, const Node& consumer, const std::string& given,
                 const std::string& expected, std::string fix) const {
    return {"E304",
            fmt::format("{} gives {} frames, but {} takes {}", name_of(from), given,
                        quote(consumer.module.id), expected),
            std::move(fix)};
  }

  bool carries(Port port, FrameKind kind) const { return draft_.flow(port).kinds.contains(kind); }
  std::string name_of(Port port) const {
    return quote(draft_.nodes[port.node].nearest_user_upstream());
  }

  Draft& draft_;
  Registry& registry_;
  Rewriter rewriter_;
};

}  // namespace

Draft negotiate(Draft draft, Registry& registry) {
  narrow_transfers(draft.nodes);
  narrow_open_sources(draft.nodes);
  Negotiator(draft, registry).run();
  return draft;
}

}  // namespace framelane::planner
