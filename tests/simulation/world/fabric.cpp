#include "tests/simulation/world/fabric.hpp"

#include <deque>

#include "base/async/condition.hpp"

namespace ferry::simulation {

// One direction of a connection.
struct tcp_pipe {
    struct segment {
        instant arrives;
        std::string bytes;  // None: the end of the stream.
        std::size_t taken = 0;
    };

    const fabric::path& way;
    std::deque<segment> segments;
    bool is_reset = false;
    condition* reader = nullptr;

    void wake() const {
        if (reader != nullptr) {
            reader->notify_all();
        }
    }

    void reset() {
        is_reset = true;
        wake();
    }
};

struct tcp_link {
    std::string client;
    std::string server;
    tcp_pipe requests;
    tcp_pipe replies;
    mishap armed = mishap::none;
};

class fabric_stream final : public stream {
public:
    fabric_stream(fabric& net, event_loop& loop, std::shared_ptr<tcp_link> link, bool is_client)
        : net_{net},
          loop_{loop},
          link_{std::move(link)},
          is_client_{is_client},
          in_{is_client ? link_->replies : link_->requests},
          out_{is_client ? link_->requests : link_->replies},
          arrived_{loop} {
        in_.reader = &arrived_;
    }

    ~fabric_stream() override {
        in_.reader = nullptr;
        send({});
    }

    task<result<std::size_t>> read_some(byte_span into) override {
        while (!in_.is_reset) {
            if (in_.segments.empty() || in_.way.blocks > 0) {
                co_await arrived_.wait();
            } else if (const instant arrives = in_.segments.front().arrives; arrives > loop_.now()) {
                co_await arrived_.wait_until(arrives);
            } else {
                co_return take(into);
            }
        }
        co_return fail(error_kind::unreachable, "connection reset by peer");
    }

    task<result<>> write(std::span<const byte_view> pieces) override {
        if (in_.is_reset) {
            co_return fail(error_kind::unreachable, "broken pipe");
        }
        std::string bytes;
        for (const byte_view piece : pieces) {
            bytes += as_text(piece);
        }
        if (link_->armed != mishap::none && is_client_ != (link_->armed == mishap::lost_reply)) {
            suffer(std::exchange(link_->armed, mishap::none), std::move(bytes));
        } else if (!bytes.empty()) {
            send(std::move(bytes));
        }
        co_return {};
    }

    [[nodiscard]] address peer() const override { return {is_client_ ? link_->server : link_->client, 1}; }

private:
    result<std::size_t> take(byte_span into) {
        tcp_pipe::segment& next = in_.segments.front();
        if (next.bytes.empty()) {
            return fail(error_kind::unreachable, "the peer has closed the connection");
        }
        const std::size_t room = chance().one_in(20) ? 1 + chance().below(into.size()) : into.size();
        const std::size_t count = next.bytes.copy(reinterpret_cast<char*>(into.data()), room, next.taken);
        next.taken += count;
        if (next.taken == next.bytes.size()) {
            in_.segments.pop_front();
        }
        return count;
    }

    void send(std::string bytes, duration held = {}) {
        const duration delay = chance().between(out_.way.delay, out_.way.delay * 3 / 2);
        out_.segments.push_back({loop_.now() + delay + held, std::move(bytes)});
        out_.wake();
    }

    void suffer(mishap what, std::string bytes) {
        ++net_.mishaps_;
        if (what == mishap::late_request) {
            send(std::move(bytes), chance().between(100ms, fabric::lateness_max));
        } else if (what == mishap::torn_request) {
            send(bytes.substr(0, bytes.size() / 2));
        } else {
            out_.reset();
        }
        in_.reset();
    }

    dice& chance() { return net_.clock_.chance(); }

    fabric& net_;
    event_loop& loop_;
    std::shared_ptr<tcp_link> link_;
    bool is_client_;
    tcp_pipe& in_;
    tcp_pipe& out_;
    condition arrived_;
};

class fabric_listener final : public listener {
public:
    fabric_listener(fabric& net, event_loop& loop, address place)
        : net_{net}, loop_{loop}, place_{std::move(place)}, knocked_{loop} {
        net_.listeners_[place_] = this;
    }

    ~fabric_listener() override { net_.listeners_.erase(place_); }

    task<result<std::unique_ptr<stream>>> accept() override {
        while (backlog_.empty()) {
            co_await knocked_.wait();
        }
        std::unique_ptr<stream> next = std::move(backlog_.front());
        backlog_.pop_front();
        co_return next;
    }

    [[nodiscard]] address local() const override { return place_; }

    // As with a kernel's backlog, this works while the process is frozen.
    void admit(std::shared_ptr<tcp_link> link) {
        backlog_.push_back(std::make_unique<fabric_stream>(net_, loop_, std::move(link), false));
        knocked_.notify_all();
    }

private:
    fabric& net_;
    event_loop& loop_;
    address place_;
    condition knocked_;
    std::deque<std::unique_ptr<stream>> backlog_;
};

class fabric_access final : public network {
public:
    fabric_access(fabric& net, event_loop& loop, std::string name)
        : net_{net}, loop_{loop}, name_{std::move(name)} {}

    task<result<std::unique_ptr<stream>>> connect(address to) override {
        constexpr duration retransmission_interval = 500ms;
        const fabric::path& there = net_.between(name_, to.host);
        const fabric::path& back = net_.between(to.host, name_);
        while (there.blocks > 0 || back.blocks > 0) {
            co_await loop_.sleep_for(retransmission_interval);
        }
        co_await loop_.sleep_for(there.delay + back.delay);
        const auto door = net_.listeners_.find(to);
        if (door == net_.listeners_.end()) {
            co_return fail(error_kind::unreachable, "connection refused");
        }
        const auto link = std::make_shared<tcp_link>(name_, to.host, tcp_pipe{there}, tcp_pipe{back});
        net_.links_.push_back(link);
        door->second->admit(link);
        co_return std::make_unique<fabric_stream>(net_, loop_, link, true);
    }

    result<std::unique_ptr<listener>> listen(const address& on) override {
        if (net_.listeners_.contains(on)) {
            return fail(error_kind::in_use, "{} is in use", on.text());
        }
        return std::make_unique<fabric_listener>(net_, loop_, on);
    }

private:
    fabric& net_;
    event_loop& loop_;
    std::string name_;
};

std::unique_ptr<network> fabric::attach(event_loop& loop, const host& machine) {
    return std::make_unique<fabric_access>(*this, loop, machine.name);
}

void fabric::unblock(const std::string& from, const std::string& to) {
    --between(from, to).blocks;
    for (const auto& link : open_links()) {
        link->requests.wake();
        link->replies.wake();
    }
}

int fabric::reset_connections(const std::string& name) {
    int met = 0;
    for (const auto& link : open_links()) {
        if (link->client == name || link->server == name) {
            link->requests.reset();
            link->replies.reset();
            ++met;
        }
    }
    return met;
}

int fabric::arm(const std::string& name, mishap what) {
    int met = 0;
    for (const auto& link : open_links()) {
        // Not all, so that a client's other connections can overtake the one that is hit.
        if ((link->client == name || link->server == name) && clock_.chance().one_in(2)) {
            link->armed = what;
            ++met;
        }
    }
    return met;
}

void fabric::disarm(mishap what) {
    for (const auto& link : open_links()) {
        link->armed = link->armed == what ? mishap::none : link->armed;
    }
}

std::vector<std::shared_ptr<tcp_link>> fabric::open_links() {
    std::erase_if(links_, [](const auto& link) { return link.expired(); });
    return {links_.begin(), links_.end()};
}

}  // namespace ferry::simulation
