#include "broker/log/log_replay.hpp"

#include "base/async/cross_thread.hpp"

namespace ferry::broker {

task<result<>> replay_log(event_loop& loop, std::shared_ptr<segment_log> log, std::int64_t offset,
                          std::int64_t offset_end, std::function<result<>(const kafka::batch_view&)> visit) {
    while (offset < offset_end) {
        const read_request request{offset, offset_end, mib, true};
        const auto bytes = co_await run_blocking(loop, [log, request]() -> result<shared_bytes> {
            TRY_ASSIGN(const read_result found, log->read(request));
            return found.batches.load();
        });
        if (!bytes) {
            co_return fail(bytes.error());
        }
        if (bytes->empty()) {
            break;
        }
        for (kafka::batch_splitter batches{bytes->view()}; batches.has_next();) {
            CO_TRY_ASSIGN(const kafka::batch_view batch, batches.next());
            if (const auto sound = batch.check_crc(); !sound) {
                co_return fail(sound.error().within(log->directory()));
            }
            CO_TRY(visit(batch));
            offset = batch.next_offset();
        }
    }
    co_return {};
}

}  // namespace ferry::broker
