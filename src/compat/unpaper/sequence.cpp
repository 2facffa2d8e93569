#include "compat/unpaper/sequence.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "compat/unpaper/outputs.h"

namespace framelane::unpaper {
namespace {

constexpr int64_t kMostSheets = 1'000'000;
constexpr int kMostBlanksInARow = 10'000;

bool exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

Error missing_input(const std::string& path) {
  return {"E033", fmt::format("unable to open file {}", path),
          "Check the name and, for a pattern, --start-input and --end-sheet."};
}

/// Where a sheet's inputs come from, by their numbers.
struct Feed {
  int64_t next = 1;
  /// Nothing beyond the end.
  std::function<std::optional<Input>(int64_t)> fetch;
  bool counts = true;  ///< Plain names have no numbers of their own.
  std::optional<int64_t> blank_inserted_at;
  std::optional<Input> latest;
};

class Lister {
 public:
  Lister(const Options& options, const PageCounter& count_pages)
      : options_(options),
        count_pages_(count_pages),
        names_(options.names),
        outputs_(options),
        sheet_(options.start_sheet),
        last_sheet_(options.end_sheet.value_or(options.patterns ? INT64_MAX : sheet_)),
        files_{.next = options.start_input.value_or((sheet_ - 1) * options.input_pages + 1)} {}

  Sequence list() && {
    try {
      if (names_.size() < 2) {
        throw Error("E032", "no input or output files given", "--help shows how to name them.");
      }
      while (!names_.empty() && sheet_ <= last_sheet_) list_group();
    } catch (const Error& error) {
      sequence_.error = error.diagnostic();
      if (is_all_or_nothing_) sequence_.jobs.clear();
    }
    return std::move(sequence_);
  }

 private:
  void list_group() {
    const std::string& name = names_.front();
    const std::optional<NamePattern> pattern = input_pattern(name);
    const uint64_t pages = pattern ? 0 : pages_of(name);
    if (!pattern && pages == 0) return list_named_sheet();

    names_ = names_.subspan(1);
    outputs_.take_from(names_, true);
    begins_job_ = begins_job_ || outputs_.gathers();
    if (!pattern) return list_document(name, pages, is_first_sheet() ? files_.next : 1);
    list_pattern(*pattern);
    if (!names_.empty())
      warn(fmt::format("'{}' follows an input pattern, and is not used", names_.front()));
    names_ = {};
  }

  /// A file called `my%20day.png` is no pattern, unless it also works as one.
  std::optional<NamePattern> input_pattern(const std::string& name) const {
    std::optional<NamePattern> pattern =
        options_.patterns ? NamePattern::parse(name) : std::nullopt;
    if (pattern && exists(name) && !exists(pattern->name_for(files_.next))) return std::nullopt;
    return pattern;
  }

  void list_named_sheet() {
    files_.counts = false;
    files_.fetch = [this](int64_t) -> std::optional<Input> {
      if (names_.empty()) return std::nullopt;
      return Input{std::exchange(names_, names_.subspan(1)).front()};
    };
    std::vector<Input> inputs = take_inputs(files_);
    outputs_.take_from(names_, false);
    if (std::ranges::all_of(inputs, &Input::blank)) {
      throw Error("E033", fmt::format("sheet {} has only blanks", sheet_), "Use an input pattern.");
    }
    begins_job_ = begins_job_ || outputs_.gathers();
    add_sheet(std::move(inputs), files_);
  }

  void list_pattern(const NamePattern& pattern) {
    files_.counts = true;
    files_.fetch = [&](int64_t number) {
      const std::string path = pattern.name_for(number);
      return exists(path) ? std::optional(Input{path}) : std::nullopt;
    };
    const int64_t first_sheet = sheet_;
    while (sheet_ <= last_sheet_) {
      if (list_numbered_document(pattern.name_for(files_.next))) continue;
      std::vector<Input> inputs = take_inputs(files_);
      if (std::ssize(inputs) == options_.input_pages) {
        add_sheet(std::move(inputs), files_);
        continue;
      }
      if (sheet_ == first_sheet || options_.end_sheet)
        throw missing_input(pattern.name_for(files_.next));
      if (!inputs.empty() && !inputs.front().blank) {
        warn(fmt::format("'{}' has no second page, and is left out", inputs.front().path),
             fmt::format("Add --insert-blank {}.", files_.next));
      }
      return;
    }
  }

  /// False if `path` is no document.
  bool list_numbered_document(const std::string& path) {
    const uint64_t pages = pages_of(path);
    if (pages == 0) return false;
    ++files_.next;
    outputs_.begin_document();
    list_document(path, pages, 1);
    outputs_.end_document();
    return true;
  }

  void list_document(const std::string& path, uint64_t pages, int64_t first_page) {
    const auto has_page = [=](int64_t page) {
      return page >= 1 && std::cmp_less_equal(page, pages);
    };
    if (!has_page(first_page)) {
      throw Error("E033",
                  fmt::format("'{}' has pages 1 to {}, and no page {}", path, pages, first_page),
                  "Check --start-sheet and --start-input.");
    }
    check_not_written(path);
    Feed feed{.next = first_page, .fetch = [&](int64_t page) {
                return has_page(page) ? std::optional(Input{path, static_cast<uint64_t>(page)})
                                      : std::nullopt;
              }};
    begins_job_ = true;
    while (sheet_ <= last_sheet_ && (has_page(feed.next) || is_blank_due(feed))) {
      std::vector<Input> inputs = take_inputs(feed);
      inputs.resize(options_.input_pages, {.blank = true});
      add_sheet(std::move(inputs), feed);
    }
  }

  bool is_blank_due(const Feed& feed) const {
    return options_.insert_blank.contains(feed.next) && feed.blank_inserted_at != feed.next;
  }

  /// Fewer than a sheet needs if the feed ends.
  std::vector<Input> take_inputs(Feed& feed) const {
    std::vector<Input> inputs;
    while (std::ssize(inputs) < options_.input_pages) {
      if (is_blank_due(feed)) {
        feed.blank_inserted_at = feed.next;
        inputs.push_back({.blank = true});
      } else if (options_.replace_blank.contains(feed.next)) {
        ++feed.next;
        inputs.push_back({.blank = true});
      } else if (std::optional<Input> input = feed.fetch(feed.next)) {
        if (feed.counts) ++feed.next;
        feed.latest = input;
        inputs.push_back(*std::move(input));
      } else {
        break;
      }
    }
    return inputs;
  }

  /// A blank has the size of the nearest input before it, or else of the first one.
  Input blank_for(Feed& feed) const {
    if (!feed.latest) feed.latest = feed.fetch(feed.next);
    if (!feed.latest) feed.latest = feed.fetch(feed.next - 1);
    if (!feed.latest) {
      throw Error("E033", fmt::format("sheet {} is blank, and no input gives its size", sheet_),
                  "Check the input's name.");
    }
    return {feed.latest->path, feed.latest->page, true};
  }

  void add_sheet(std::vector<Input> inputs, Feed& feed) {
    if (sheet_ - options_.start_sheet == kMostSheets) {
      is_all_or_nothing_ = true;
      throw Error("E032", fmt::format("there are more than {} sheets", kMostSheets),
                  "Process them in parts, with --start-sheet and --end-sheet.");
    }
    blanks_in_a_row_ = std::ranges::all_of(inputs, &Input::blank) ? blanks_in_a_row_ + 1 : 0;
    if (blanks_in_a_row_ > kMostBlanksInARow) {
      is_all_or_nothing_ = true;
      throw Error("E032", fmt::format("more than {} sheets in a row are blank", kMostBlanksInARow),
                  "End the range of --replace-blank at the last page, or give --end-sheet.");
    }
    for (Input& input : inputs) {
      if (input.blank) input = blank_for(feed);
      if (input.page == 0 && !input.blank) check_image_file(input.path);
    }
    const bool processed = options_.sheets.contains(sheet_) && !options_.excluded.contains(sheet_);
    Sheet sheet{sheet_++, std::move(inputs), outputs_.next()};
    if (processed) add_to_job(std::move(sheet));
  }

  void add_to_job(Sheet sheet) {
    if (outputs_.are_used_up()) refuse_shared_output(sheet);
    outputs_.use(sheet.outputs);
    std::vector<Job>& jobs = sequence_.jobs;
    const bool is_alike = !jobs.empty() && jobs.back().gathers == outputs_.gathers() &&
                          jobs.back().reads_document() == (sheet.inputs.front().page > 0);
    if (std::exchange(begins_job_, false) || !is_alike)
      jobs.push_back({.gathers = outputs_.gathers()});
    jobs.back().sheets.push_back(std::move(sheet));
    if (outputs_.gathers() && jobs.back().sheets.size() == 1) check_one_job_writes(jobs);
  }

  /// A pattern may name documents among its files, and each is a job.
  void check_one_job_writes(const std::vector<Job>& jobs) {
    const Sheet& sheet = jobs.back().sheets.front();
    if (jobs.size() > 1 && jobs[jobs.size() - 2].sheets.back().outputs == sheet.outputs) {
      refuse_shared_output(sheet);
    }
  }

  [[noreturn]] void refuse_shared_output(const Sheet& sheet) {
    is_all_or_nothing_ = true;
    throw Error("E035",
                fmt::format("sheet {} would replace earlier pages in '{}'", sheet.number,
                            sheet.outputs.front()),
                "Write to a pattern such as page%03d.png. One .pdf or .tif file can gather image "
                "files, or the pages of one document.");
  }

  void check_image_file(const std::string& path) {
    check_not_written(path);
    if (!exists(path)) throw missing_input(path);
    if (options_.input_pages == 2 && pages_of(path) > 0) {
      throw Error("E035",
                  fmt::format("'{}' is a document, and cannot share a sheet with a file", path),
                  "Write its pages to image files first.");
    }
  }

  void check_not_written(const std::string& path) {
    if (!outputs_.include(path)) return;
    is_all_or_nothing_ = true;
    throw Error("E035",
                fmt::format("sheet {} reads '{}', which an earlier sheet writes", sheet_, path),
                "Sheets are processed in parallel. Write to other names, or use two commands.");
  }

  /// A document takes fewer names than files do, so a mistake could make an output of an input.
  uint64_t pages_of(const std::string& path) {
    const uint64_t pages = count_pages_(path);
    is_all_or_nothing_ = is_all_or_nothing_ || pages > 0;
    return pages;
  }

  bool is_first_sheet() const { return sheet_ == options_.start_sheet; }

  void warn(std::string message, std::string fix = {}) {
    sequence_.warnings.push_back(
        {Severity::Warning, "W031", {}, std::move(message), std::move(fix)});
  }

  const Options& options_;
  const PageCounter& count_pages_;
  std::span<const std::string> names_;  // Those not yet taken.
  Outputs outputs_;
  int64_t sheet_;
  const int64_t last_sheet_;
  Feed files_;
  bool begins_job_ = false;
  bool is_all_or_nothing_ = false;  // An error cancels the sheets before it too.
  int blanks_in_a_row_ = 0;
  Sequence sequence_;
};

}  // namespace

Sequence list_sheets(const Options& options, const PageCounter& count_pages) {
  return Lister(options, count_pages).list();
}

}  // namespace framelane::unpaper
