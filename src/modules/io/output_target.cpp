#include "modules/io/output_target.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/output_file.h"
#include "core/text.h"
#include "framelane/record_text.h"
#include "modules/io/image_header.h"
#include "modules/io/paths.h"
#include "modules/io/record_json.h"

namespace framelane::io {
namespace {

constexpr KindSet kEncoded{FrameKind::Encoded};
constexpr std::string_view kLikeSource = "source";
constexpr std::string_view kVideoExtensions[] = {".mp4", ".m4v",  ".mov", ".mkv",  ".webm", ".ts",
                                                 ".avi", ".h264", ".264", ".hevc", ".h265", ".265"};

std::string plain_lines(const FrameData& frame) {
  const RecordText* text = text_of_records(frame);
  if (text == nullptr) {
    throw Error("E616", "the records have no text; expected a transcript or barcodes",
                "Write them as .jsonl, or detections and tracks with TrackWriter.");
  }
  return text->plain.empty() || text->plain.ends_with('\n') ? text->plain : text->plain + '\n';
}

constexpr std::array<OutputFormat, 14> kFormats{{
    {"jpeg", "jpg", kEncoded, "jpeg", false, "jpeg"},
    {"png", "png", kEncoded, "png"},
    {"tiff", "tif", kEncoded, "tiff", false, "tiff"},
    {"webp", "webp", kEncoded, "webp"},
    {"bmp", "bmp", kEncoded, "bmp"},
    {"pnm", "pnm", kEncoded, "pnm"},
    {"ppm", "ppm", kEncoded, "ppm"},
    {"pgm", "pgm", kEncoded, "pgm"},
    {"pbm", "pbm", kEncoded, "pbm"},
    {"raw", "raw", {FrameKind::Image, FrameKind::Tensor, FrameKind::Audio}, "", true},
    {"jsonl", "jsonl", {FrameKind::Records}, "", true, "", records_to_json_line},
    {"text", "txt", {FrameKind::Records}, "", true, "", plain_lines},
    {"bin", "bin", kEncoded, ""},
    {kLikeSource, "", kEncoded, kLikeSource},
}};

const OutputFormat* format_named(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &OutputFormat::name);
  return found != kFormats.end() ? found : nullptr;
}

[[noreturn]] void throw_unknown_extension(const std::string& path) {
  if (lower_case(path).ends_with(".pdf")) {
    throw Error("E610", fmt::format("'{}' is a PDF file, which gathers pages", path),
                "Write it with DocumentWriter.");
  }
  if (lower_case(path).ends_with(".wav")) {
    throw Error("E610", fmt::format("'{}' is a sound file", path), "Write it with AudioWriter.");
  }
  for (const std::string_view extension : kVideoExtensions) {
    if (!lower_case(path).ends_with(extension)) continue;
    throw Error("E610", fmt::format("'{}' is a video file", path), "Write it with VideoWriter.");
  }
  std::string known;
  for (const OutputFormat& format : kFormats) {
    for (const std::string_view extension : {format.extension, format.other_extension}) {
      if (!extension.empty()) known += fmt::format(".{}, ", extension);
    }
  }
  throw Error("E610", fmt::format("'{}' does not end in the extension of a known format", path),
              fmt::format("End it with {}.{{ext}} or, for a folder, /; or set format.", known));
}

const OutputFormat* choose_format(const std::string& path, const Properties& properties,
                                  bool is_stream) {
  if (properties.has("format")) return format_named(properties.text("format"));
  if (path.ends_with("{ext}")) return format_named(kLikeSource);
  const std::string lowered = lower_case(path);
  for (const OutputFormat& format : kFormats) {
    for (const std::string_view extension : {format.extension, format.other_extension}) {
      if (!extension.empty() && lowered.ends_with('.' + std::string(extension))) return &format;
    }
  }
  if (is_stream) return format_named(kLikeSource);
  throw_unknown_extension(path);
}

/// The source's extension or, failing that, the one that suits the content.
std::string_view own_extension(const FrameData& frame) {
  const auto* encoded = std::get_if<EncodedFormat>(&frame.payload.format);
  if (frame.info.source && !frame.info.source->extension.empty()) {
    const std::string& extension = frame.info.source->extension;
    // PNG stands in for the formats that can be read but not written.
    const bool became_png =
        encoded != nullptr && encoded->codec == "png" && lower_case(extension) != "png";
    return became_png ? std::string_view("png") : extension;
  }
  if (encoded == nullptr) return "bin";
  const std::string_view bytes(reinterpret_cast<const char*>(frame.payload.planes[0].data),
                               encoded->size);
  const OutputFormat* format = format_named(sniff_image(bytes).codec);
  return format != nullptr ? format->extension : "bin";
}

bool can_be_written(std::string_view extension) {
  return is_image_extension(extension) &&
         std::ranges::count(split_list("gif heic heif avif jxl jp2", " "), lower_case(extension)) ==
             0;
}

}  // namespace

std::span<const OutputFormat> output_formats() { return kFormats; }

std::string output_template(const Properties& properties) {
  std::string path = resolve_user_path(properties.text("path"));
  std::error_code ignored;
  if (path != kStandardStream && !path.ends_with('/') &&
      std::filesystem::is_directory(path, ignored)) {
    path += '/';
  }
  return path.ends_with('/') ? path + "{name}.{ext}" : path;
}

std::string numbered_if_folder(std::string path, const Properties& properties, int digits) {
  const bool is_folder = path != resolve_user_path(properties.text("path"));
  if (is_folder) path.insert(path.rfind('.'), fmt::format("-{{index:0{}}}", digits));
  return path;
}

OutputTarget::OutputTarget(const Properties& properties)
    : OutputTarget(output_template(properties), properties, nullptr) {}

OutputTarget::OutputTarget(const Properties& properties, const OutputFormat& format)
    : OutputTarget(output_template(properties), properties, &format) {}

OutputTarget::OutputTarget(const std::string& path, const Properties& properties,
                           const OutputFormat* format)
    : path_(path),
      is_stream_(!path_.has_placeholder() && framelane::is_stream(path_.expand({}, ""))),
      format_(format != nullptr ? format : choose_format(path, properties, is_stream_)),
      sequence_path_(format_->gathers ? path : numbered_if_folder(path, properties, 6)) {}

std::string OutputTarget::path_for(const FrameData& frame) const {
  return template_for(frame.info)
      .expand(frame.info, keeps_extension() ? own_extension(frame) : format_->extension);
}

std::string OutputTarget::guess_path_for(const FrameInfo& frame, Guess guess) const {
  if (!keeps_extension()) return template_for(frame).expand(frame, format_->extension);
  const std::string& own = frame.source->extension;
  const bool stays = lower_case(own) == "png" ||
                     (format_->name == "bin" || can_be_written(own)) == (guess == Guess::Likely);
  return template_for(frame).expand(frame, stays ? own : "png");
}

}  // namespace framelane::io
