#include "base/system/system_environment.hpp"

#include <set>
#include <thread>

#include <boost/asio/signal_set.hpp>
#include <openssl/rand.h>
#include <pthread.h>

#include "base/async/condition.hpp"
#include "base/invariant.hpp"
#include "base/system/posix_disk.hpp"
#include "base/system/system_loop.hpp"
#include "base/system/tcp_network.hpp"

namespace ferry {
namespace {

class system_random final : public random_source {
public:
    void fill(byte_span bytes) override {
        const int outcome = RAND_bytes(bytes.data(), static_cast<int>(bytes.size()));
        INVARIANT(outcome == 1, "the system has no randomness");
    }
};

class thread_worker final : public worker {
public:
    explicit thread_worker(const std::string& name) : thread_{[this] { run(); }} {
        constexpr std::size_t thread_name_max = 15;
        pthread_setname_np(thread_.native_handle(), name.substr(0, thread_name_max).c_str());
    }

    ~thread_worker() override {
        env().loop.post([this] { stopped_ = true; });
    }

    environment& env() override { return system_.env(); }

private:
    void run() {
        while (!stopped_) {
            system_.env().loop.turn();
        }
    }

    system_environment system_;
    bool stopped_ = false;
    std::jthread thread_;
};

class thread_source final : public worker_source {
public:
    std::unique_ptr<worker> start_worker(const std::string& name) override {
        return std::make_unique<thread_worker>(name);
    }
};

}  // namespace

struct system_environment::parts {
    std::unique_ptr<disk> files = make_posix_disk();  // First, since blocking work may use it to the last.
    system_loop loop;
    system_random random;
    std::unique_ptr<network> net = make_tcp_network(loop);
    thread_source workers;
    environment env{loop, random, *net, *files, workers};

    std::optional<boost::asio::signal_set> signals;
    std::set<int> caught;
    condition signalled{loop};

    void listen_for_signals() {
        signals->async_wait([this](boost::system::error_code cancelled, int number) {
            if (!cancelled) {
                caught.insert(number);
                signalled.notify_all();
                listen_for_signals();
            }
        });
    }
};

system_environment::system_environment() : parts_{std::make_unique<parts>()} {}

system_environment::~system_environment() = default;

environment& system_environment::env() {
    return parts_->env;
}

duration system_environment::idle_time() const {
    return parts_->loop.idle_time();
}

void system_environment::catch_signals(std::initializer_list<int> numbers) {
    if (!parts_->signals) {
        parts_->signals.emplace(parts_->loop.io());
        parts_->listen_for_signals();
    }
    for (const int number : numbers) {
        parts_->signals->add(number);
    }
}

task<int> system_environment::next_signal() {
    while (parts_->caught.empty()) {
        co_await parts_->signalled.wait();
    }
    co_return parts_->caught.extract(parts_->caught.begin()).value();
}

}  // namespace ferry
