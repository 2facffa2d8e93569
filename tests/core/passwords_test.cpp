#include "core/passwords.h"

#include <gtest/gtest.h>

namespace framelane {
namespace {

TEST(Passwords, AreHiddenInEveryUrl) {
  const std::pair<const char*, const char*> cases[] = {
      {"rtsp://me:se/c@r et@host:554/a and http://you:x@b/",
       "rtsp://me:***@host:554/a and http://you:***@b/"},
      {"rtsp://me:a://b@host", "rtsp://me:***@host"},
      {"./rtsp:/me:secret@host", "./rtsp:/me:***@host"},
      {"srt://host:1?passphrase=a=b&mode=caller failed",
       "srt://host:1?passphrase=***&mode=caller failed"},
      {"me@home opens rtsp://host:554/a", "me@home opens rtsp://host:554/a"},
      {"12:30@2x.png --password=WORD", "12:30@2x.png --password=WORD"}};
  for (const auto& [given, shown] : cases) EXPECT_EQ(without_passwords(given), shown);
}

TEST(Passwords, AreHiddenInAQuoteToItsEnd) {
  EXPECT_EQ(safe_to_quote("cam.Password=a b&c"), "cam.Password=***");
  EXPECT_EQ(safe_to_quote(R"({"password" : "a"})"), R"({"password" :***)");
  EXPECT_EQ(safe_to_quote("=width:4=="), "=width:4==");
}

TEST(Passwords, NeverGetIntoAnError) {
  const Error error("E671", "no rtsp://me:secret@host");
  EXPECT_STREQ(error.what(), "no rtsp://me:***@host");
  EXPECT_EQ(error.diagnostic().message, error.what());
}

}  // namespace
}  // namespace framelane
