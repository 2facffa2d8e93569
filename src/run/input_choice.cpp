// Every shard works the whole division out for itself, from nothing but the list of inputs. Inputs
// that compete for an output's name stay together, so that the writers settle it as in one run.

#include "run/input_choice.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <unordered_map>

#include "core/text.h"
#include "run/deal.h"
#include "run/provenance.h"

namespace framelane::run {
namespace {

/// Frames, or for a stream bytes.
uint64_t work_of(const InputFile& input) {
  if (input.kind != InputFile::Kind::Stream) return input.frames.size();
  std::error_code error;
  const uint64_t bytes = std::filesystem::file_size(input.path, error);
  return error ? 1 : std::max<uint64_t>(bytes, 1);
}

bool writes_files(const ModuleSchema& schema) {
  return std::ranges::count(schema.tags, "function:write") > 0;
}

/// Among a million names, the odds that two are taken for one are below 1 in 10^7.
size_t fingerprint_in(const std::filesystem::path& folder, const std::string& path) {
  return std::hash<std::string>{}((folder / path).lexically_normal().native());
}

/// Which input each output belongs to. It outlasts the choice, for the writers.
struct Outputs {
  std::unordered_map<size_t, size_t> first_takers;  // Positions, by fingerprint.
  std::vector<Provenance> provenances;              // By position; empty for other shards' inputs.
};

class Chooser {
 public:
  Chooser(const Graph& graph, const Plan& plan, const RunOptions& options,
          const std::set<std::string>& own_outputs)
      : graph_(graph),
        plan_(plan),
        options_(options),
        own_outputs_(own_outputs),
        shard_(options.shard.value_or(Shard{})),
        divides_(options.shard || options.fed) {}

  /// Throws Error.
  InputChoice choose() {
    if (shard_.index >= shard_.count) {
      throw Error("E928", fmt::format("there is no shard {} of {}", shard_.index, shard_.count),
                  "Count the shards from 0.");
    }
    find_source();
    find_sinks();
    survey();
    keep_own_inputs();
    choice_.stamps = [outputs = outputs_, folder = working_folder_](const std::string& path) {
      const auto taker = outputs->first_takers.find(fingerprint_in(folder, path));
      return taker != outputs->first_takers.end() ? outputs->provenances[taker->second].stamp : "";
    };
    return std::move(choice_);
  }

 private:
  struct Sink {
    const PlanModule* module;
    const SelectionFacts* facts;
    decltype(InputFile::split) split;
    bool is_own;
    const PlanModule* packer;  // A module upstream that packs frames together, or null.
  };

  [[noreturn]] void refuse(const std::string& code, const PlanModule& module,
                           const std::string& reason, std::string fix) const {
    const bool is_about_resuming = code == "E930" || !divides_;
    throw Error(Diagnostic{.code = code,
                           .location = {.path = module.id},
                           .message = fmt::format("the run cannot be {}, because {}",
                                                  is_about_resuming ? "resumed"
                                                  : options_.fed    ? "spread over workers"
                                                                    : "sharded",
                                                  reason),
                           .fix = std::move(fix)});
  }

  void find_source() {
    const PlanModule* found = nullptr;
    for (size_t index = 0; index < plan_.steps.size(); ++index) {
      const PlanStep& step = plan_.steps[index];
      if (!step.pins.inputs.empty() || step.pins.outputs.empty()) continue;
      const PlanModule& module = step.modules.front();
      if (found != nullptr) {
        refuse("E928", module, fmt::format("'{}' is a source too", found->id),
               "Give each source a pipeline of its own.");
      }
      found = &module;
      choice_.source = index;
    }
    if (found == nullptr) found = &plan_.steps.front().modules.front();
    source_ = found->facts.selection.get();
    if (!found->schema->selects_inputs || source_ == nullptr) {
      refuse("E928", *found,
             fmt::format("this {} cannot read only a part of its input", found->schema->name),
             "Read files with FileReader, DocumentReader, VideoReader, AudioReader or "
             "DetectionReader.");
    }
    check_objections(*found, *source_);
  }

  void check_objections(const PlanModule& module, const SelectionFacts& facts) const {
    if (!facts.objection.empty()) {
      refuse("E928", module, facts.objection, "Change that, or run the pipeline as a whole.");
    }
    if (!facts.objection_to_resuming.empty() && (options_.resume || options_.fed)) {
      refuse(options_.resume ? "E930" : "E928", module, facts.objection_to_resuming,
             "Leave that out; resuming skips what is finished, and replaces the rest.");
    }
    if (facts.remembers_frames && source_->input(0).kind == InputFile::Kind::Stills) {
      refuse("E928", module, "what it does with one input depends on those before",
             "Run the pipeline as a whole, or make each folder a sequence with FileReader's fps.");
    }
  }

  void find_sinks() {
    std::vector<decltype(InputFile::split)> splits(plan_.steps.size());
    std::vector<const PlanModule*> packers(plan_.steps.size());
    for (size_t index = 0; index < plan_.steps.size(); ++index) {
      auto& split = splits[index];
      for (const PlanEdge& edge : plan_.edges) {
        if (edge.to != index) continue;
        if (splits[edge.from]) split = splits[edge.from];
        if (packers[edge.from] != nullptr) packers[index] = packers[edge.from];
      }
      for (const PlanModule& module : plan_.steps[index].modules) {
        const SelectionFacts* facts = module.facts.selection.get();
        if (facts != nullptr) check_objections(module, *facts);
        if (facts != nullptr && facts->packs_frames) packers[index] = &module;
        if (facts != nullptr && facts->split) {
          if (split) refuse("E928", module, "pages are split twice", "Split them once.");
          split = facts->split;
        }
        if (facts != nullptr && facts->outputs && facts->has_finished) {
          sinks_.push_back(
              {&module, facts, split, own_outputs_.contains(module.id), packers[index]});
        } else if (writes_files(*module.schema)) {
          refuse("E929", module,
                 fmt::format("{} does not name its files after the inputs", module.schema->name),
                 "Use FileWriter, DocumentWriter, VideoWriter, AudioWriter or TrackWriter.");
        }
      }
    }
    if (sinks_.empty() && options_.resume) {
      refuse("E930", plan_.steps.back().modules.back(), "nothing in it writes files",
             "Add a writer, or run it from the start.");
    }
  }

  size_t fingerprint(const std::string& path) const {
    return fingerprint_in(working_folder_, path);
  }

  /// Weighs the inputs, and groups those that want the same name.
  void survey() {
    const size_t count = source_->input_count;
    std::unordered_map<size_t, size_t> inputs;
    for (size_t position = 0; position < count; ++position) {
      const InputFile input = source_->input(position);
      work_.push_back(work_of(input));
      for (const FrameData& frame : input.frames) {
        inputs.emplace(fingerprint(frame.info.source->path), position);
      }
    }
    groups_ = DisjointSets(count);
    clashes_.resize(count);
    has_rival_.resize(count);
    auto& first_takers = outputs_->first_takers;
    std::vector<std::pair<size_t, size_t>> alternatives;
    for (size_t position = 0; position < count; ++position) {
      for_each_sink(position, [&](const Sink& sink, const InputFile& input) {
        const OutputNames names = sink.facts->outputs(input);
        if (names.paths.empty() || (names.are_shared && (count > 1 || options_.fed))) {
          return note_gathering(sink, names);
        }
        if (sink.packer != nullptr && input.kind == InputFile::Kind::Stills && count > 1) {
          refuse("E928", *sink.packer, "what it sends for one input depends on its neighbours",
                 "Write all that it sends to one file, or run the pipeline as a whole.");
        }
        for (const std::string& path : names.paths) {
          const size_t name = fingerprint(path);
          const auto read = inputs.find(name);
          if (read != inputs.end() &&
              (read->second != position || options_.resume || options_.fed)) {
            refuse_output_among_inputs(sink, path);
          }
          const size_t first = first_takers.emplace(name, position).first->second;
          if (first == position) continue;
          clashes_[position] = true;
          make_rivals(first, position);
        }
        for (const std::string& path : names.alternatives) {
          alternatives.emplace_back(fingerprint(path), position);
        }
      });
    }
    for (const auto& [name, position] : alternatives) {
      const size_t first = first_takers.emplace(name, position).first->second;
      if (first != position) make_rivals(first, position);
    }
  }

  void make_rivals(size_t one, size_t other) {
    has_rival_[one] = has_rival_[other] = true;
    groups_.join(one, other);
  }

  template <class Action>
  void for_each_sink(size_t position, const Action& action) const {
    InputFile input = source_->input(position);
    input.has_rival = has_rival_[position];
    for (const Sink& sink : sinks_) {
      input.split = sink.split;
      action(sink, input);
    }
  }

  /// For a sink that sends every input to one file, or to a stream.
  void note_gathering(const Sink& sink, const OutputNames& names) {
    const bool is_file = !names.paths.empty();
    const std::string place = is_file ? fmt::format("'{}'", names.paths.front()) : "a stream";
    if (options_.fed || (is_file && shard_.count > 1 && !sink.is_own)) {
      refuse("E929", *sink.module, "every input goes to " + place,
             options_.fed ? "Put {name} in the path, for a file an input."
                          : "Put {name} in the path for a file an input, or {shard} for a file a "
                            "shard.");
    }
    if (!options_.resume || std::exchange(starts_over_, true)) return;
    choice_.issues.push_back(
        {.severity = Severity::Warning,
         .code = "W930",
         .location = {.path = sink.module->id},
         .message = fmt::format("no input is skipped, because all are needed for {}", place),
         .fix = "To keep finished work, write a file an input, with {name} in the path."});
  }

  [[noreturn]] void refuse_output_among_inputs(const Sink& sink, const std::string& path) const {
    refuse(options_.resume ? "E930" : "E929", *sink.module,
           fmt::format("its output '{}' is also an input", path),
           "Write to a folder that the pipeline does not read.");
  }

  void keep_own_inputs() {
    const std::vector<bool> is_own = deal(groups_, work_, shard_);
    std::vector<bool> is_unfinished(work_.size(), !options_.resume || starts_over_);
    const std::string pipeline = pipeline_digest(graph_, readers_and_writers());
    outputs_->provenances.resize(work_.size());
    for (size_t position = 0; position < work_.size(); ++position) {
      const size_t group = groups_.root(position);
      if (!is_own[group]) continue;
      outputs_->provenances[position] = provenance_of(source_->input(position), pipeline);
      if (options_.resume || options_.fed) look_at_outputs(position);
      // A name that two inputs want does not tell whose output it is.
      if (!is_unfinished[group]) {
        is_unfinished[group] =
            clashes_[position] || !has_finished(position) || !is_current(position);
      }
    }
    if (outdated_ > 0) warn_of_outdated();
    double work = 0;
    for (size_t position = 0; position < work_.size(); ++position) {
      if (!is_own[groups_.root(position)]) continue;
      if (!is_unfinished[groups_.root(position)]) {
        choice_.finished += 1;
        continue;
      }
      choice_.positions.push_back(position);
      choice_.groups.push_back(groups_.root(position));
      work += static_cast<double>(work_[position]);
    }
    choice_.share = work / std::max(1.0, std::accumulate(work_.begin(), work_.end(), 0.0));
  }

  /// Notes their folders, and finds the inputs among them that links have hidden.
  void look_at_outputs(size_t position) {
    const auto& is_read = plan_.steps[choice_.source].modules.front().facts.reads_file;
    for_each_sink(position, [&](const Sink& sink, const InputFile& input) {
      for (const std::string& path : sink.facts->outputs(input).paths) {
        const size_t slash = path.rfind('/');
        choice_.output_folders.insert(slash == std::string::npos ? "." : path.substr(0, slash + 1));
        struct stat status {};
        if (is_read && stat(path.c_str(), &status) == 0 &&
            is_read({status.st_dev, status.st_ino})) {
          refuse_output_among_inputs(sink, path);
        }
      }
    });
  }

  bool has_finished(size_t position) const {
    bool all = true;
    for_each_sink(position, [&](const Sink& sink, const InputFile& input) {
      all = all && sink.facts->has_finished(input);
    });
    return all;
  }

  std::set<std::string> readers_and_writers() const {
    std::set<std::string> ids{plan_.steps[choice_.source].modules.front().id};
    for (const Sink& sink : sinks_) ids.insert(sink.module->id);
    return ids;
  }

  /// For an input that has all its outputs. Counts it if they are outdated.
  bool is_current(size_t position) {
    std::set<Standing> found;
    const auto look_at = [&](const std::vector<std::string>& paths) {
      bool has_all = true;
      for (const std::string& path : paths) {
        if (outputs_->first_takers.at(fingerprint(path)) != position) continue;
        const Standing standing = standing_of(path, outputs_->provenances[position]);
        has_all = has_all && standing != Standing::Missing;
        found.insert(standing);
      }
      return has_all;
    };
    for_each_sink(position, [&](const Sink& sink, const InputFile& input) {
      const OutputNames names = sink.facts->outputs(input);
      if (!look_at(names.paths)) look_at(names.alternatives);
    });
    if (found.contains(Standing::Outdated)) outdated_ += 1;
    return !found.contains(Standing::Outdated) && !found.contains(Standing::Incomplete);
  }

  void warn_of_outdated() {
    choice_.issues.push_back(
        {.severity = Severity::Warning,
         .code = "W931",
         .message = fmt::format("the outputs of {} are written again, because they came from "
                                "another pipeline, or another state of the input",
                                count_of(outdated_, "input"))});
  }

  const Graph& graph_;
  const Plan& plan_;
  const RunOptions& options_;
  const std::set<std::string>& own_outputs_;
  const Shard shard_;
  const bool divides_;
  const std::filesystem::path working_folder_ = [] {
    std::error_code ignored;
    return std::filesystem::current_path(ignored);
  }();
  const SelectionFacts* source_ = nullptr;
  std::vector<Sink> sinks_;
  std::vector<uint64_t> work_;  // By position, as are the next three.
  DisjointSets groups_;
  std::vector<bool> clashes_;
  std::vector<bool> has_rival_;
  const std::shared_ptr<Outputs> outputs_ = std::make_shared<Outputs>();
  uint64_t outdated_ = 0;
  bool starts_over_ = false;
  InputChoice choice_;
};

}  // namespace

bool chooses_inputs(const RunOptions& options) {
  return options.shard || options.resume || options.fed;
}

std::set<std::string> name_shard(Graph& graph, const Shard& shard) {
  std::set<std::string> named;
  for (GraphModule& module : graph.modules) {
    for (GraphProperty& property : module.properties) {
      auto* path = std::get_if<std::string>(&property.value);
      if (property.name != "path" || path == nullptr) continue;
      // The last word on a property counts.
      named.erase(module.id);
      if (std::exchange(*path, shard.fill_in(*path)) != *path) named.insert(module.id);
    }
  }
  return named;
}

InputChoice choose_inputs(const Graph& graph, const Plan& plan, const RunOptions& options,
                          const std::set<std::string>& own_outputs) try {
  return Chooser(graph, plan, options, own_outputs).choose();
} catch (const Error& error) {
  return {.issues = {error.diagnostic()}};
}

}  // namespace framelane::run
