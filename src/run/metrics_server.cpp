#include "run/metrics_server.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <span>
#include <vector>

#include "core/error_text.h"
#include "framelane/diagnostic.h"
#include "run/metrics_response.h"

namespace framelane::run {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostClients = 64;
constexpr auto kClientPatience = std::chrono::seconds(10);
constexpr int kDeadlineCheckMilliseconds = 1000;
constexpr auto kPauseWithoutDescriptors = std::chrono::milliseconds(100);

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

MetricsServer::MetricsServer(int port, std::function<std::string()> page)
    : page_(std::move(page)),
      listener_(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)),
      stop_signal_(eventfd(0, EFD_CLOEXEC)) {
  sockaddr_in address{.sin_family = AF_INET,
                      .sin_port = htons(static_cast<uint16_t>(port)),
                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* any_address = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int reuse = 1;  // Or the last run's closed connections would keep the port for a minute.
  if (!listener_ || !stop_signal_ ||
      setsockopt(listener_.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse) != 0 ||
      bind(listener_.get(), any_address, size) != 0 || listen(listener_.get(), SOMAXCONN) != 0 ||
      getsockname(listener_.get(), any_address, &size) != 0) {
    const std::string reason = error_text(errno);
    throw Error("E936", fmt::format("cannot serve metrics on 127.0.0.1:{}: {}", port, reason),
                "Choose another port; 0 takes any that is free.");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] { serve(); });
}

MetricsServer::~MetricsServer() {
  eventfd_write(stop_signal_.get(), 1);
  thread_.join();
  shutdown(listener_.get(), SHUT_RDWR);  // A forked child may hold the socket too.
}

void MetricsServer::serve() {
  for (;;) {
    std::vector<pollfd> watched{{stop_signal_.get(), POLLIN}, {listener_.get(), POLLIN}};
    for (const Client& client : clients_) {
      const auto events = static_cast<int16_t>(client.is_sending() ? POLLOUT : POLLIN);
      watched.push_back({client.socket.get(), events});
    }
    poll(watched.data(), watched.size(), clients_.empty() ? -1 : kDeadlineCheckMilliseconds);
    if (watched[0].revents != 0) return;
    auto client = clients_.begin();
    for (const pollfd& one : std::span(watched).subspan(2)) {
      const bool goes_on =
          Clock::now() < client->deadline &&
          (one.revents == 0 || (client->is_sending() ? send_to(*client) : receive_from(*client)));
      client = goes_on ? std::next(client) : clients_.erase(client);
    }
    if (watched[1].revents != 0) accept_client();
  }
}

/// The oldest makes room, so that idle connections cannot lock a scraper out.
void MetricsServer::accept_client() {
  Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (socket) {
    if (clients_.size() == kMostClients) clients_.pop_front();
    clients_.push_back({std::move(socket), Clock::now() + kClientPatience});
  } else if (!would_block() && errno != ECONNABORTED) {
    std::this_thread::sleep_for(kPauseWithoutDescriptors);
  }
}

/// It reads on after answering, since closing with bytes unread could destroy the answer.
bool MetricsServer::receive_from(Client& client) const {
  std::array<char, 4096> bytes;
  const ssize_t size = recv(client.socket.get(), bytes.data(), bytes.size(), 0);
  if (size <= 0) return size < 0 && would_block();
  const bool is_answered = !client.response.empty();
  client.request.append(bytes.data(), size);
  if (is_answered) return client.request.size() < 4 * kLongestRequest;
  client.response = response_to(client.request, page_);
  return !client.is_sending() || send_to(client);
}

bool MetricsServer::send_to(Client& client) {
  const std::string_view rest = std::string_view(client.response).substr(client.sent);
  const ssize_t size = send(client.socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
  if (size < 0) return would_block();
  client.sent += size;
  if (!client.is_sending()) shutdown(client.socket.get(), SHUT_WR);
  return true;
}

}  // namespace framelane::run
