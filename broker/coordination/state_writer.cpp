#include "broker/coordination/state_writer.hpp"

namespace ferry::broker {

void state_writer::append(std::span<const state_record> records, const kafka::producer_stamp& producer) {
    if (!closed_ && !records.empty()) {
        track(storage_.append(where_, records, producer));
    }
}

void state_writer::append_marker(const kafka::transaction_marker& marker) {
    if (!closed_) {
        track(storage_.write_marker(where_, marker));
    }
}

void state_writer::track(task<outcome<std::int64_t>> write) {
    under_way_.push_back(std::move(write));
    ++issued_;
    issued_one_.notify_all();
}

task<outcome<>> state_writer::settle() {
    const std::uint64_t needed = issued_;
    while (!closed_ && durable_ < needed) {
        co_await progressed_.wait();
    }
    if (closed_) {
        co_return refuse(error_code::not_coordinator);
    }
    co_return {};
}

task<refusal> state_writer::follow_writes() {
    while (true) {
        while (under_way_.empty()) {
            co_await issued_one_.wait();
        }
        task<outcome<std::int64_t>> oldest = std::move(under_way_.front());
        under_way_.pop_front();
        if (const outcome<std::int64_t> written = co_await oldest; !written) {
            co_return written.error();
        }
        ++durable_;
        progressed_.notify_all();
    }
}

void state_writer::close() {
    closed_ = true;
    under_way_.clear();
    progressed_.notify_all();
}

}  // namespace ferry::broker
