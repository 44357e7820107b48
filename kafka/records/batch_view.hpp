#pragma once

#include <optional>

#include "kafka/records/batch_header.hpp"

namespace ferry::kafka {

// A whole batch in someone else's memory, with its header decoded.
struct batch_view : batch_header {
    byte_view bytes;

    // The batch that `bytes` starts with. It is an error if that is cut off.
    static result<batch_view> parse(byte_view bytes);

    [[nodiscard]] result<> check_crc() const;

    // The same bytes, kept alive. `whole` is the buffer that they lie in.
    [[nodiscard]] shared_bytes shared_from(const shared_bytes& whole) const {
        return whole.slice(bytes.data() - whole.view().data(), bytes.size());
    }
};

// Walks the batches of a fetch reply, a produce request or a piece of a segment.
//   for (batch_splitter batches{records.view()}; batches.has_next();) {
//       TRY_ASSIGN(const batch_view batch, batches.next());
class batch_splitter {
public:
    explicit batch_splitter(byte_view record_set) : rest_{record_set} {}

    // False also if only the start of a batch is left: a broker cuts its reply off at the size limit.
    [[nodiscard]] bool has_next() const;
    result<batch_view> next();

    // What has not been returned yet.
    [[nodiscard]] byte_view rest() const { return rest_; }

private:
    byte_view rest_;
};

}  // namespace ferry::kafka
