#include "modules/video/write/video_target.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/output_file.h"
#include "core/text.h"
#include "modules/io/output_target.h"
#include "modules/io/paths.h"
#include "modules/video/live/network_address.h"

namespace framelane::video {
namespace {

const Container* container_named(std::string_view extension) {
  const std::string name = lower_case(extension);
  for (const Container& container : file_containers()) {
    if (container.name == name || std::ranges::count(container.other_extensions, name) > 0) {
      return &container;
    }
  }
  return nullptr;
}

std::string template_of(const Properties& properties) {
  if (const std::string scheme = scheme_of(properties.text("path")); !scheme.empty()) {
    throw Error("E667", fmt::format("the path is a URL ({}://); expected a file", scheme),
                "To send video to a server, use RTSPPusher.");
  }
  const std::string path = io::output_template(properties);
  return properties.has("segment") ? io::numbered_if_folder(path, properties, 4) : path;
}

const Container* choose_container(const std::string& path, const Properties& properties,
                                  bool is_stream) {
  if (properties.has("format")) return container_named(properties.text("format"));
  if (path.ends_with("{ext}")) return nullptr;
  if (const Container* named = container_named(io::split_path(path).extension)) return named;
  if (is_stream) return container_named("mkv");
  std::string known;
  for (const Container& container : file_containers())
    known += fmt::format(".{}, ", container.name);
  throw Error("E667", fmt::format("'{}' does not end in the extension of a known container", path),
              fmt::format("End it with {}.{{ext}} or, for a folder, /; or set format.", known));
}

}  // namespace

VideoTarget::VideoTarget(const Properties& properties)
    : VideoTarget(template_of(properties), properties) {}

VideoTarget::VideoTarget(const std::string& path, const Properties& properties)
    : path_(path),
      is_stream_(!path_.has_placeholder() && framelane::is_stream(path_.expand({}, ""))),
      container_(choose_container(path, properties, is_stream_)) {
  const FrameInfo named{.source = std::make_shared<Source>()};
  const Container& any = widest_container();
  if (properties.has("segment") && path_for(named, 0, any) == path_for(named, 1, any)) {
    throw Error("E667", fmt::format("'{}' gives every segment the same name", path),
                "Put {index} in it, as in part-{index:04}.mp4.");
  }
}

const Container& VideoTarget::widest_container() const {
  return container_ != nullptr ? *container_ : *container_named("mkv");
}

const Container& VideoTarget::container_for(const FrameInfo& stream, std::string_view codec) const {
  for (const Container* container : possible_containers(stream)) {
    if (container->holds(codec)) return *container;
  }
  return widest_container();
}

std::vector<const Container*> VideoTarget::possible_containers(const FrameInfo& stream) const {
  if (container_ != nullptr) return {container_};
  std::vector containers{stream.source ? container_named(stream.source->extension) : nullptr,
                         container_named("mp4"), &widest_container()};
  std::erase(containers, nullptr);
  return containers;
}

std::string VideoTarget::path_for(FrameInfo stream, uint64_t segment,
                                  const Container& container) const {
  if (!stream.source) {
    stream.source = std::make_shared<Source>(Source{.name = std::to_string(stream.stream)});
  }
  stream.index = segment;
  const bool keeps_extension = container_named(stream.source->extension) == &container;
  return path_.expand(stream, keeps_extension ? stream.source->extension : container.name);
}

}  // namespace framelane::video
