#include "modules/document/child_process.h"

#include <gmock/gmock.h>

namespace framelane::document {
namespace {

using ::testing::HasSubstr;
using Outcome = ChildResult::Outcome;

ChildLimits limits(int seconds = 600, bool cancelled = false) {
  return {1000, std::chrono::seconds(seconds), [=] { return cancelled; }};
}

TEST(ChildProcess, ArgumentsReachItAsText) {
  const ChildResult result = run_child({"printf", "%s|", "$HOME; *", "a b"}, limits());
  EXPECT_EQ(result.outcome, Outcome::Succeeded);
  EXPECT_EQ(result.output, "$HOME; *|a b|");
}

TEST(ChildProcess, AFailureComesWithItsStatusAndErrors) {
  const ChildResult result = run_child({"sh", "-c", "echo why >&2; exit 3"}, limits());
  EXPECT_EQ(result.outcome, Outcome::Failed);
  EXPECT_THAT(result.failure, HasSubstr("status 3"));
  EXPECT_EQ(result.errors, "why\n");
  EXPECT_EQ(run_child({"framelane-no-such-program"}, limits()).outcome, Outcome::NotFound);
}

TEST(ChildProcess, ItIsEndedAtEachLimit) {
  EXPECT_THAT(run_child({"yes"}, limits()).failure, HasSubstr("wrote more"));
  EXPECT_THAT(run_child({"sleep", "600"}, limits(0)).failure, HasSubstr("limit of 0 s"));
  EXPECT_EQ(run_child({"sleep", "600"}, limits(600, true)).outcome, Outcome::Cancelled);
}

}  // namespace
}  // namespace framelane::document
