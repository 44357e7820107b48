#include "replicator/lane/source/fetch_budget.hpp"

#include "base/text/quantities.hpp"

namespace ferry::replicator {
namespace {

// What a batch of Kafka's default size adds to a reply. It is let in even if that overdraws the share.
constexpr std::size_t usual_overdraft = mib + 64 * kib;

}  // namespace

fetch_budget::lease::~lease() {
    reply_ = {};
    resize(0);
    if (has_borrowed_) {
        budget_.flow_->borrowed = 0;
    }
}

void fetch_budget::lease::resize(std::size_t bytes) {
    budget_.used_ = budget_.used_ - bytes_ + bytes;
    budget_.queued_ = is_queued_ ? budget_.queued_ - bytes_ + bytes : budget_.queued_;
    if (std::exchange(bytes_, bytes) > bytes) {
        budget_.wake();
    }
}

task<result<>> fetch_budget::lease::make_room(std::size_t bytes, bool may_borrow) {
    flow_memory& flow = *budget_.flow_;
    while (bytes > bytes_ + usual_overdraft && budget_.used_ - bytes_ + bytes > budget_.limit()) {
        if (!may_borrow || bytes > flow.reply_bytes_max()) {
            co_return fail(error_kind::too_large, "its {} bytes do not fit in the flow's memory of {}", bytes,
                           size_text(flow.bytes));
        }
        if (std::size_t none = 0; flow.borrowed.compare_exchange_strong(none, bytes)) {
            has_borrowed_ = true;
            break;
        }
        co_await budget_.wait();
    }
    resize(has_borrowed_ ? 0 : bytes);
    co_return {};
}

void fetch_budget::lease::queue(std::size_t overhead) {
    if (!std::exchange(is_queued_, true)) {
        budget_.queued_ += bytes_;
    }
    resize(bytes_ + overhead);
}

shared_bytes fetch_budget::lease::tie(const std::shared_ptr<lease>& share, const shared_bytes& bytes) {
    if (!bytes.empty()) {
        share->reply_ = bytes;
    }
    return {share, bytes.writable()};
}

std::size_t fetch_budget::limit() const {
    const double lent = static_cast<double>(flow_->borrowed) / static_cast<double>(flow_->bytes);
    return static_cast<std::size_t>(static_cast<double>(share_) * std::max(1 - lent, 0.0));
}

std::shared_ptr<fetch_budget::lease> fetch_budget::try_reserve(std::size_t bytes, urgency need) {
    // Fetches that are under way may use nearly all of the budget, which a long link needs. But once a part
    // of it waits for the target, reading further ahead would only let the bytes fall out of the CPU's cache.
    const std::size_t most = limit();
    const bool has_room = need == urgency::ordinary
                              ? queued_ <= most / 4 && (used_ + bytes <= most - most / 8 || used_ == 0)
                              : queued_ <= most / 2 && (used_ + bytes <= most || queued_ == 0);
    return has_room ? std::make_shared<lease>(*this, bytes) : nullptr;
}

}  // namespace ferry::replicator
