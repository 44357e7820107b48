#pragma once

#include <deque>
#include <memory>
#include <string>

#include "base/async/condition.hpp"
#include "base/io/network.hpp"

namespace ferry::test {

// The client's end of a connection, which a test fills and reads by hand.
struct scripted_client {
    explicit scripted_client(event_loop& loop) : changed{loop} {}

    void send(std::string_view bytes) {
        unread += bytes;
        changed.notify_all();
    }

    void hang_up() {
        hung_up = true;
        changed.notify_all();
    }

    std::string unread;  // By the server.
    std::string received;
    bool reads_replies = true;
    bool hung_up = false;
    bool closed_by_server = false;
    condition changed;
};

class scripted_stream final : public stream {
public:
    explicit scripted_stream(scripted_client& client) : client_{client} {}
    ~scripted_stream() override { client_.closed_by_server = true; }

    task<result<std::size_t>> read_some(byte_span into) override {
        while (client_.unread.empty()) {
            if (client_.hung_up) {
                co_return fail(error_kind::unreachable, "the peer closed the connection");
            }
            co_await client_.changed.wait();
        }
        const std::size_t count = client_.unread.copy(reinterpret_cast<char*>(into.data()), into.size());
        client_.unread.erase(0, count);
        co_return count;
    }

    task<result<>> write(std::span<const byte_view> pieces) override {
        while (!client_.reads_replies) {
            co_await client_.changed.wait();
        }
        for (const byte_view piece : pieces) {
            client_.received += as_text(piece);
        }
        co_return {};
    }

    [[nodiscard]] address peer() const override { return {"client", 1}; }

private:
    scripted_client& client_;
};

class scripted_listener final : public listener {
public:
    explicit scripted_listener(event_loop& loop) : arrived_{loop} {}

    void connect(scripted_client& client) {
        waiting_.push_back(&client);
        arrived_.notify_all();
    }

    task<result<std::unique_ptr<stream>>> accept() override {
        while (waiting_.empty()) {
            co_await arrived_.wait();
        }
        auto accepted = std::make_unique<scripted_stream>(*waiting_.front());
        waiting_.pop_front();
        co_return accepted;
    }

    [[nodiscard]] address local() const override { return {"broker", 9092}; }

private:
    std::deque<scripted_client*> waiting_;
    condition arrived_;
};

}  // namespace ferry::test
