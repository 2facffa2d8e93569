// What modules need in order to take part in a run over some of the inputs: a shard, the rest of a
// broken run, or those that the host program feeds it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "framelane/schema.h"

namespace framelane {

/// A file, or a folder that is read as a sequence, as far as it is known before it is read.
struct InputFile {
  enum class Kind {
    Stills,    ///< A picture, or a document's pages.
    Sequence,  ///< A stream whose frames are all listed.
    Stream,    ///< A stream of unknown length, of which only the first frame is listed.
  };

  std::string path;
  Kind kind = Kind::Stills;
  /// Empty frames with the identities that they have in a run over all inputs. At least one.
  std::vector<FrameData> frames;
  /// Set if a module on the way may cut frames in two. Gives the identity of a half, 1 or 2, or
  /// with 0 that of a frame which stays whole.
  std::function<FrameInfo(const FrameInfo&, int half)> split;
  /// Whether a file under one of its OutputNames::alternatives could be another input's.
  bool has_rival = false;
};

/// The files that a sink would write for one input. With none, it writes to a stream.
struct OutputNames {
  /// Of a stream's numbered files, the first is enough.
  std::vector<std::string> paths;
  /// Names that take the place of those if the content turns out to need it.
  std::vector<std::string> alternatives;
  bool are_shared = false;  ///< Every input goes there.
};

/// What a module's probe tells those who choose the inputs.
struct SelectionFacts {
  // For a source that `selects_inputs`.
  size_t input_count = 0;
  std::function<InputFile(size_t position)> input;

  // For a sink that writes files.
  std::function<OutputNames(const InputFile&)> outputs;
  /// Whether all that it would write for this input is there already.
  std::function<bool(const InputFile&)> has_finished;

  /// Becomes InputFile::split for the sinks downstream.
  std::function<FrameInfo(const FrameInfo&, int half)> split;
  /// Whether a frame's result depends on the earlier frames of its stream, which stills share.
  bool remembers_frames = false;
  /// Whether it does so only by packing frames together, as an encoder does. That harms stills only
  /// on their way to files of their own.
  bool packs_frames = false;
  /// A clause that says why no input can be left out, such as `it reads a pipe`.
  std::string objection;
  /// Likewise, why it cannot go on after a broken run.
  std::string objection_to_resuming;
};

void add_selection_facts(Facts& facts, SelectionFacts selection);
/// For a probe that has nothing else to tell.
Facts facts_with(SelectionFacts selection);

/// The inputs that a source has yet to read, as positions in its list. The engine adds to them only
/// between the source's calls, and may call a source again that has come to their end.
class InputSelection {
 public:
  /// Gives what an output of this name is made from, or nothing for a name that was not foreseen.
  /// Thread-safe.
  using Stamps = std::function<std::string(const std::string& path)>;

  explicit InputSelection(bool resumes = false, Stamps stamps = {})
      : resumes_(resumes), stamps_(std::move(stamps)) {}
  /// The setup's selection, or else one of all `count` inputs.
  static std::shared_ptr<InputSelection> of(const StepSetup& setup, size_t count);

  /// Whether the run goes on after a broken one, and may itself be gone on with.
  bool resumes() const { return resumes_; }
  /// For a writer to put in each file's attribute `user.framelane.stamp`. May be unset.
  const Stamps& stamps() const { return stamps_; }
  bool is_empty() const { return ranges_.empty(); }
  /// How many have been taken so far.
  uint64_t taken() const { return taken_; }
  /// The next position. There must be one.
  size_t take();
  void add(std::span<const size_t> positions);

 private:
  const bool resumes_;
  const Stamps stamps_;
  std::deque<std::pair<size_t, size_t>> ranges_;  // Each from its first up to its second.
  uint64_t taken_ = 0;
};

}  // namespace framelane
