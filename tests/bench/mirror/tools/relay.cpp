// Passes bytes between two loopback ports. Plain, it shows the least that moving them can cost. With a round
// trip and a window it is a long link: each connection has at most a window of bytes unacknowledged.

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

namespace {

using std::chrono::steady_clock;

struct long_link {
    std::chrono::microseconds round_trip{};
    std::size_t window = 0;
};

bool send_whole(int to, std::span<const char> bytes) {
    while (!bytes.empty()) {
        const ssize_t count = send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0) {
            return false;
        }
        bytes = bytes.subspan(count);
    }
    return true;
}

void pass_at_once(int from, int to) {
    std::vector<char> buffer(std::size_t{1} << 20);
    for (ssize_t count = 0; (count = recv(from, buffer.data(), buffer.size(), 0)) > 0;) {
        if (!send_whole(to, std::span{buffer}.first(count))) {
            return;
        }
    }
}

// One direction of a long link. Bytes arrive after half a round trip, and free the window after a whole one.
class delay_line {
public:
    explicit delay_line(long_link link) : link_{link} {}

    void take_from(int from) {
        for (bool is_open = true; is_open;) {
            const std::size_t room = await_room();
            packet next{.bytes = std::make_unique_for_overwrite<char[]>(room)};
            next.size = std::max<ssize_t>(recv(from, next.bytes.get(), room, 0), 0);
            next.sent = steady_clock::now();
            is_open = next.size > 0;
            unacknowledged_.emplace_back(next.sent + link_.round_trip, next.size);
            in_flight_ += next.size;

            const std::scoped_lock guard{mutex_};
            on_the_wire_.push_back(std::move(next));
            changed_.notify_one();
        }
    }

    void deliver_to(int to) {
        while (true) {
            const packet next = await_packet();
            std::this_thread::sleep_until(next.sent + link_.round_trip / 2);
            if (next.size == 0 || !send_whole(to, {next.bytes.get(), next.size})) {
                return;
            }
        }
    }

private:
    struct packet {
        std::unique_ptr<char[]> bytes;
        std::size_t size = 0;  // 0 ends the stream.
        steady_clock::time_point sent;
    };

    std::size_t await_room() {
        while (!unacknowledged_.empty() &&
               (in_flight_ == link_.window || unacknowledged_.front().first <= steady_clock::now())) {
            std::this_thread::sleep_until(unacknowledged_.front().first);
            in_flight_ -= unacknowledged_.front().second;
            unacknowledged_.pop_front();
        }
        return link_.window - in_flight_;
    }

    packet await_packet() {
        std::unique_lock guard{mutex_};
        changed_.wait(guard, [this] { return !on_the_wire_.empty(); });
        packet next = std::move(on_the_wire_.front());
        on_the_wire_.pop_front();
        return next;
    }

    long_link link_;
    std::deque<std::pair<steady_clock::time_point, std::size_t>> unacknowledged_;
    std::size_t in_flight_ = 0;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<packet> on_the_wire_;
};

void pass_one_way(int from, int to, long_link link) {
    delay_line line{link};
    std::jthread taking;
    if (link.window == 0) {
        pass_at_once(from, to);
    } else {
        taking = std::jthread{&delay_line::take_from, &line, from};
        line.deliver_to(to);
    }
    shutdown(from, SHUT_RDWR);
    shutdown(to, SHUT_RDWR);
}

void serve(int client, sockaddr_in destination, long_link link) {
    const int server = socket(AF_INET, SOCK_STREAM, 0);
    // A new connection costs a round trip of its own.
    std::this_thread::sleep_for(link.round_trip);
    if (connect(server, reinterpret_cast<const sockaddr*>(&destination), sizeof destination) == 0) {
        for (const int yes = 1; const int peer : {client, server}) {
            setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
        }
        const std::jthread replies{pass_one_way, server, client, link};
        pass_one_way(client, server, link);
    }
    close(client);
    close(server);
}

sockaddr_in on_loopback(const char* port) {
    return {.sin_family = AF_INET,
            .sin_port = htons(static_cast<std::uint16_t>(std::stoi(port))),
            .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

int main(int count, char** arguments) {
    if (count != 3 && count != 5) {
        std::fputs("Usage: relay PORT TO_PORT [ROUND_TRIP_MS WINDOW_BYTES]\n", stderr);
        return 2;
    }
    long_link link;
    if (count == 5) {
        link = {std::chrono::milliseconds{std::stoi(arguments[3])}, std::stoul(arguments[4])};
    }
    const sockaddr_in own = on_loopback(arguments[1]);
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    const int yes = 1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    if (bind(listener, reinterpret_cast<const sockaddr*>(&own), sizeof own) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        std::perror("relay");
        return 1;
    }
    while (true) {
        if (const int client = accept(listener, nullptr, nullptr); client >= 0) {
            std::thread{serve, client, on_loopback(arguments[2]), link}.detach();
        }
    }
}
