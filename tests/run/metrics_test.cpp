// The exporter as a C++ program uses it. tests/e2e/test_metrics.py checks the text and the server.

#include "framelane/metrics.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <fstream>
#include <sstream>
#include <thread>

#include "core/descriptor.h"
#include "rig.h"
#include "support/temp_folder.h"

namespace framelane::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

/// The whole response; empty if it cannot connect.
std::string scrape(int port) {
  const Descriptor client(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  if (connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return {};
  }
  constexpr std::string_view kRequest = "GET /metrics HTTP/1.1\r\n\r\n";
  EXPECT_EQ(write(client.get(), kRequest.data(), kRequest.size()), std::ssize(kRequest));
  std::string response;
  std::array<char, 4096> bytes;
  for (ssize_t size = 0; (size = read(client.get(), bytes.data(), bytes.size())) > 0;) {
    response.append(bytes.data(), size);
  }
  return response;
}

std::string text_of(const std::string& file) {
  return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

TEST(Metrics, AreServedAndWrittenBeforeDuringAndAfterARunOnADevice) {
  const TempFolder folder;
  const std::string file = folder / "run.prom";
  Rig rig;
  rig.collect(rig.add({rig.count_to(UINT64_MAX)}, adding(1), kOnDevice));
  MetricsExporter exporter(
      rig.pipeline(),
      {.file = file, .interval_seconds = 0.01, .port = 0, .labels = {{"pipeline", "p"}}});
  const int port = exporter.port().value();
  EXPECT_THAT(scrape(port), HasSubstr("framelane_frames_read_total{pipeline=\"p\"} 0\n"));

  std::jthread watcher([&] {
    const auto is_running = [](const std::string& page) {
      return page.find("framelane_running{pipeline=\"p\"} 1\n") != std::string::npos;
    };
    wait_until([&] { return is_running(scrape(port)) && rig.pipeline().progress().done > 0; });
    wait_until([&] { return is_running(text_of(file)); });
    rig.pipeline().stop();
  });
  const RunReport report = rig.run();
  watcher.join();
  exporter.close();
  EXPECT_FALSE(exporter.port());

  const std::string page = text_of(file);
  EXPECT_THAT(page, HasSubstr("framelane_running{pipeline=\"p\"} 0\n"));
  EXPECT_THAT(page, ContainsRegex("end_to_end_latency_seconds_count[^ ]+ " +
                                  std::to_string(report.frames_read) + "\n"));
  const std::string bytes = std::to_string(report.frames_read * kSmallPayload);
  EXPECT_THAT(page, HasSubstr("direction=\"upload\"} " + bytes + "\n"));
  EXPECT_THAT(page, HasSubstr("direction=\"download\"} " + bytes + "\n"));
  EXPECT_THAT(page, HasSubstr("framelane_pool_used_bytes{pipeline=\"p\",pool=\"device\"} 0\n"));
}

TEST(Metrics, HoldTheirPortUntilTheyAreClosed) {
  Rig rig;
  rig.collect(rig.count_to(1));
  MetricsExporter first(rig.pipeline(), {.port = 0});
  const MetricsOptions same{.port = first.port()};
  EXPECT_THROW(MetricsExporter(rig.pipeline(), same), Error);
  first.close();
  EXPECT_THAT(scrape(*MetricsExporter(rig.pipeline(), same).port()), HasSubstr("200 OK"));
}

}  // namespace
}  // namespace framelane::testing
