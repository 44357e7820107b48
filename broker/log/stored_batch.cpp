#include "broker/log/stored_batch.hpp"

#include "base/invariant.hpp"
#include "kafka/records/batch_layout.hpp"

namespace ferry::broker {

stored_batch to_stored_batch(shared_bytes bytes) {
    const auto view = kafka::batch_view::parse(bytes.view());
    INVARIANT(view.has_value(), "the broker builds batches that parse");
    stored_batch batch{*view, std::move(bytes)};
    if (view->control) {
        batch.marker = kafka::read_control_record(*view).value();
    }
    return batch;
}

void place_batch(stored_batch& batch, std::int64_t base_offset, std::int32_t leader_epoch) {
    batch.header.base_offset = base_offset;
    batch.header.leader_epoch = leader_epoch;
    store_big_endian(batch.bytes.writable().data() + kafka::batch_layout::base_offset, base_offset);
    store_big_endian(batch.bytes.writable().data() + kafka::batch_layout::leader_epoch, leader_epoch);
}

}  // namespace ferry::broker
