#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/io/network.hpp"
#include "tests/simulation/world/scheduler.hpp"

namespace ferry::simulation {

struct tcp_link;
class fabric_listener;

// What befalls a connection at its next write.
enum class mishap : std::uint8_t {
    none,
    lost_reply,    // It is reset in place of the server's reply, so the request has taken effect.
    torn_request,  // It is reset after half of the client's bytes.
    late_request,  // The client is reset at once, and the server gets the bytes much later.
};

// The network between all hosts. A connection keeps its bytes in order, as TCP does, and has no window:
// a write never waits. A host is reached by its name.
class fabric {
public:
    static constexpr duration lateness_max = 8s;

    // The way from one host to another. The way back is another.
    struct path {
        duration delay = 200us;  // And up to half as much again.
        int blocks = 0;          // While there is one, bytes wait and new connections hang.
    };

    explicit fabric(scheduler& clock) : clock_{clock} {}

    // One thread's access.
    std::unique_ptr<network> attach(event_loop& loop, const host& machine);

    path& between(const std::string& from, const std::string& to) { return paths_[{from, to}]; }
    void block(const std::string& from, const std::string& to) { ++between(from, to).blocks; }
    void unblock(const std::string& from, const std::string& to);

    // These act on the open connections of one host, and say how many they have met.
    int reset_connections(const std::string& name);
    int arm(const std::string& name, mishap what);
    void disarm(mishap what);

    // How many of them have come to pass.
    [[nodiscard]] int mishaps() const { return mishaps_; }

private:
    friend class fabric_access;
    friend class fabric_listener;
    friend class fabric_stream;

    std::vector<std::shared_ptr<tcp_link>> open_links();

    scheduler& clock_;
    std::map<std::pair<std::string, std::string>, path> paths_;
    std::map<address, fabric_listener*> listeners_;
    std::vector<std::weak_ptr<tcp_link>> links_;
    int mishaps_ = 0;
};

}  // namespace ferry::simulation
