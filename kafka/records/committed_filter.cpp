#include "kafka/records/committed_filter.hpp"

#include <algorithm>

#include "kafka/records/control_record.hpp"

namespace ferry::kafka {

committed_filter::committed_filter(std::vector<aborted_start> aborted) : ahead_{std::move(aborted)} {
    std::ranges::sort(ahead_, std::ranges::greater{}, &aborted_start::first_offset);
}

result<batch_role> committed_filter::classify(const batch_view& batch) {
    for (; !ahead_.empty() && ahead_.back().first_offset <= batch.last_offset(); ahead_.pop_back()) {
        aborting_producers_.insert(ahead_.back().producer_id);
    }
    const bool aborting = batch.producer.transactional && aborting_producers_.contains(batch.producer.id);
    if (!batch.control && !aborting) {
        return batch_role::data;
    }

    TRY(batch.check_crc());
    if (!batch.control) {
        return batch_role::aborted;
    }
    if (aborting) {
        TRY_ASSIGN(const std::optional<control_record> marker, read_control_record(batch));
        if (marker && marker->type == control_type::abort) {
            aborting_producers_.erase(batch.producer.id);
        }
    }
    return batch_role::marker;
}

}  // namespace ferry::kafka
