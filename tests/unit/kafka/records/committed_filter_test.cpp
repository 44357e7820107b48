#include "kafka/records/committed_filter.hpp"

#include "kafka/records/control_record.hpp"
#include "tests/unit/kafka/records/batches.hpp"

namespace ferry::test {
namespace {

using namespace kafka;
using enum batch_role;
using testing::ElementsAre;

shared_bytes written_by(std::int64_t producer, std::int64_t offset, bool transactional = true) {
    return batch_of({.base_offset = offset, .producer = {producer, 0, 0, transactional}}, {{offset, 1, "v"}});
}

shared_bytes ended_by(std::int64_t producer, std::int64_t offset, control_type outcome) {
    return build_marker_batch({.producer_id = producer, .outcome = {outcome, 4}, .offset = offset});
}

std::vector<batch_role> roles_of(std::vector<aborted_start> list, const std::vector<shared_bytes>& batches) {
    committed_filter filter{std::move(list)};
    std::vector<batch_role> roles;
    roles.reserve(batches.size());
    for (const shared_bytes& batch : batches) {
        roles.push_back(filter.classify(view_of(batch)).value());
    }
    return roles;
}

TEST(committed_filter, drops_only_the_aborted_transactions_of_a_producer) {
    EXPECT_THAT(roles_of({{7, 6}, {7, 2}}, {written_by(7, 0), ended_by(7, 1, control_type::commit),  //
                                            written_by(7, 2), ended_by(7, 3, control_type::abort),   //
                                            written_by(7, 4), ended_by(7, 5, control_type::commit),  //
                                            written_by(7, 6)}),
                ElementsAre(data, marker, aborted, marker, data, marker, aborted));
}

TEST(committed_filter, keeps_what_others_wrote_in_between) {
    EXPECT_THAT(roles_of({{7, 0}}, {written_by(7, 0), written_by(8, 1), ended_by(8, 2, control_type::commit),
                                    written_by(7, 3, false), written_by(7, 4)}),
                ElementsAre(aborted, data, marker, data, aborted));
}

TEST(committed_filter, knows_a_transaction_that_began_before_the_fetch) {
    EXPECT_THAT(roles_of({{7, 3}}, {written_by(7, 50)}), ElementsAre(aborted));
}

TEST(committed_filter, drops_nothing_on_the_word_of_a_damaged_header) {
    const shared_bytes batch = written_by(7, 0);
    batch_view damaged = view_of(batch);
    damaged.control = true;
    damaged.crc ^= 1;

    EXPECT_THAT(committed_filter{}.classify(damaged), fails_with(error_kind::malformed, "corrupt"));
}

TEST(control_record, a_marker_has_78_bytes_and_reads_back) {
    const shared_bytes batch = ended_by(7, 0, control_type::commit);

    EXPECT_EQ(batch.size(), 78);
    EXPECT_EQ(read_control_record(view_of(batch)).value(), (control_record{control_type::commit, 4}));
}

TEST(control_record, a_cleaned_marker_has_no_record) {
    EXPECT_EQ(read_control_record(view_of(batch_of({.control = true}, {}))).value(), std::nullopt);
}

}  // namespace
}  // namespace ferry::test
