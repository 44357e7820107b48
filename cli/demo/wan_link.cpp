#include "cli/demo/wan_link.hpp"

#include <deque>

namespace ferry::cli {
namespace {

// Together they are one direction's window. When it is full, reading pauses.
constexpr std::size_t wan_chunk_bytes = 64 * kib;
constexpr std::size_t wan_chunks_max = 64;

// One direction of a connection.
class delay_line {
public:
    delay_line(event_loop& loop, duration delay) : loop_{loop}, delay_{delay}, changed_{loop} {}

    task<> take_from(stream& sender) {
        const shared_bytes buffer = shared_bytes::allocate(wan_chunk_bytes);
        for (bool open = true; open;) {
            const result<std::size_t> count = co_await sender.read_some(buffer.writable());
            open = count.has_value();
            chunks_.emplace_back(loop_.now() + delay_, as_text(buffer.view().first(count.value_or(0))));
            changed_.notify_all();
            while (chunks_.size() >= wan_chunks_max) {
                co_await changed_.wait();
            }
        }
    }

    task<> give_to(stream& receiver, condition& ended) {
        for (bool open = true; open; chunks_.pop_front(), changed_.notify_all()) {
            while (chunks_.empty()) {
                co_await changed_.wait();
            }
            co_await loop_.sleep_until(chunks_.front().first);
            const byte_view bytes = as_bytes(chunks_.front().second);
            open = !bytes.empty() && co_await receiver.write({&bytes, 1});
        }
        ended.notify_all();
    }

private:
    event_loop& loop_;
    duration delay_;
    std::deque<std::pair<instant, std::string>> chunks_;  // An empty one is the end.
    condition changed_;
};

}  // namespace

wan_link::wan_link(environment& env, std::unique_ptr<listener> door, address far_end, duration round_trip)
    : env_{env},
      door_{std::move(door)},
      far_end_{std::move(far_end)},
      one_way_{round_trip / 2},
      connections_{env.loop},
      accepting_{env.loop} {
    accepting_.spawn(accept_for_ever());
}

void wan_link::set_cut(bool cut) {
    cut_ = cut;
    if (cut) {
        connections_.cancel();
    }
}

task<> wan_link::accept_for_ever() {
    while (true) {
        auto near = co_await door_->accept();
        if (!near) {
            co_await env_.loop.sleep_for(100ms);
        } else if (!cut_) {
            connections_.spawn(relay(*std::move(near)));
        }
    }
}

task<> wan_link::relay(std::unique_ptr<stream> near) {
    const auto far = co_await env_.net.connect(far_end_);
    if (!far) {
        co_return;
    }
    delay_line outward{env_.loop, one_way_};
    delay_line inward{env_.loop, one_way_};
    condition ended{env_.loop};
    task_group carrying{env_.loop};
    carrying.spawn(outward.take_from(*near));
    carrying.spawn(outward.give_to(**far, ended));
    carrying.spawn(inward.take_from(**far));
    carrying.spawn(inward.give_to(*near, ended));
    co_await ended.wait();
}

}  // namespace ferry::cli
