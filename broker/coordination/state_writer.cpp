#include "broker/coordination/state_writer.hpp"

namespace ferry::broker {

void state_writer::append(std::span<const state_record> records, const kafka::producer_stamp& producer) {
    if (!closed_ && !records.empty()) {
        track(storage_.append(where_, records, producer));
    }
}

task<error_code> state_writer::append_marker(const kafka::transaction_marker& marker) {
    const std::uint64_t write = issued_ + 1;
    if (!closed_) {
        track(storage_.write_marker(where_, marker));
    }
    return fate_of(write);
}

task<error_code> state_writer::fate_of(std::uint64_t write) {
    while (!closed_ && durable_ < write) {
        co_await progressed_.wait();
    }
    if (write <= durable_) {
        co_return error_code::none;
    }
    co_return write == durable_ + 1 ? failure_ : error_code::not_coordinator;
}

void state_writer::track(task<outcome<std::int64_t>> write) {
    under_way_.push_back(std::move(write));
    ++issued_;
    issued_one_.notify_all();
}

task<outcome<>> state_writer::settle() {
    co_await fate_of(issued_);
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
            failure_ = written.error().code;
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
