#include "checkpoint/group_log.hpp"

#include "checkpoint/control_log.hpp"
#include "checkpoint/record_codec.hpp"

namespace ferry::checkpoint {
namespace {

constexpr std::size_t group_record_bytes_goal = 64 * kib;
constexpr std::size_t group_log_bytes_min = mib;
constexpr std::size_t outdated_per_live_byte = 4;
constexpr std::size_t group_record_overhead_bytes = 70;

void store_group(const std::string& name, const synced_group& group, stored::Group& out) {
    out.set_name(name);
    out.set_moved(group.moved);
    std::string_view last_topic;
    for (const auto& [which, offset] : group.offsets) {
        stored::GroupOffset& entry = *out.add_offsets();
        if (std::exchange(last_topic, which.topic) != which.topic) {
            entry.set_topic(which.topic);
        }
        entry.set_partition(which.partition);
        entry.set_source(offset.source.value);
        entry.set_target(offset.target.value);
        entry.set_replaces(offset.replaces.value);
        entry.set_metadata(offset.metadata);
        entry.set_history(offset.basis.history);
        entry.set_rewind(offset.basis.rewind);
        entry.set_provisional(offset.provisional);
        entry.set_reread_at_most(offset.reread_at_most);
        entry.mutable_unconfirmed()->Add(offset.unconfirmed.begin(), offset.unconfirmed.end());
    }
}

synced_group load_group(const stored::Group& in) {
    synced_group group{.moved = in.moved()};
    std::string topic;
    for (const stored::GroupOffset& entry : in.offsets()) {
        topic = entry.topic().empty() ? topic : entry.topic();
        group.offsets[{topic, entry.partition()}] = {
            .source = {entry.source()},
            .target = {entry.target()},
            .replaces = {entry.replaces()},
            .metadata = entry.metadata(),
            .basis = {entry.history(), entry.rewind()},
            .provisional = entry.provisional(),
            .reread_at_most = entry.reread_at_most(),
            .unconfirmed = {entry.unconfirmed().begin(), entry.unconfirmed().end()},
        };
    }
    return group;
}

}  // namespace

group_log::group_log(kafka::cluster& cluster, std::string journal_topic)
    : cluster_{cluster}, log_{std::move(journal_topic), groups_partition} {}

const synced_group* group_log::find(const std::string& name) const {
    const auto found = groups_.find(name);
    return found == groups_.end() ? nullptr : &found->second;
}

bool group_log::fits(const std::string& name, const synced_group& group) {
    stored::Group out;
    store_group(name, group, out);
    return out.ByteSizeLong() <= group_bytes_max;
}

task<result<>> group_log::catch_up() {
    const auto offset_at = [this](std::int64_t timestamp) {
        return kafka::list_offset(cluster_, log_, timestamp, kafka::isolation::read_uncommitted);
    };
    CO_TRY_ASSIGN(const std::int64_t end, co_await offset_at(kafka::latest_offset));
    if (end == end_) {
        co_return {};
    }
    CO_TRY_ASSIGN(const std::int64_t start, co_await offset_at(kafka::earliest_offset));
    if (end_ < start || end_ > end) {
        // The last record says how far back the present state goes.
        replay_from_ = start;
        CO_TRY(co_await read_from(std::max(start, end - 1), end));
        groups_.clear();
        end_ = std::max(start, replay_from_);
    }
    const result<> read = co_await read_from(end_, end);
    end_ = read ? std::max(end_, end) : -1;
    co_return read;
}

task<result<>> group_log::read_from(std::int64_t offset, std::int64_t end) {
    while (offset < end) {
        CO_TRY_ASSIGN(const auto page, co_await kafka::read_page(cluster_, log_, offset));
        CO_TRY_ASSIGN(const auto records, records_of(page, offset));
        if (page.next_offset == offset) {
            co_return fail(error_kind::in_use, "{} cannot be read from offset {} on yet", log_.text(),
                           offset);
        }
        for (const stored_record& record : records) {
            if (record.offset < end) {
                CO_TRY(apply(record.offset, record.message));
            }
        }
        offset = page.next_offset;
    }
    co_return {};
}

result<> group_log::apply(std::int64_t offset, const std::string& message) {
    stored::GroupChanges in;
    if (!in.ParseFromString(message)) {
        return fail(error_kind::malformed, "{}: the record at offset {} does not parse", log_.text(), offset);
    }
    bytes_read_ += message.size() + group_record_overhead_bytes;
    if (in.offset() != offset) {
        return {};
    }
    replay_from_ = in.replay_from();
    for (const stored::Group& entry : in.groups()) {
        if (synced_group group = load_group(entry); group == synced_group{}) {
            groups_.erase(entry.name());
        } else {
            groups_[entry.name()] = std::move(group);
        }
    }
    return {};
}

task<result<>> group_log::append(stored::GroupChanges changes, std::int64_t replay_from) {
    changes.set_offset(end_);
    changes.set_replay_from(replay_from);
    const shared_bytes batch = to_batch(changes, cluster_.env().loop.wall_now());
    CO_TRY_ASSIGN(const std::int64_t offset, co_await kafka::append_batch(cluster_, log_, batch));
    if (offset != end_) {
        co_return fail(error_kind::in_use, "another instance wrote to {} first", log_.text());
    }
    co_return apply(end_++, changes.SerializeAsString());
}

task<result<>> group_log::write(synced_groups changes) {
    stored::GroupChanges record;
    std::size_t bytes = 0;
    for (const auto& [name, group] : changes) {
        store_group(name, group, *record.add_groups());
        bytes += record.groups().rbegin()->ByteSizeLong();
        if (bytes >= group_record_bytes_goal || name == changes.rbegin()->first) {
            CO_TRY(co_await append(std::exchange(record, {}), replay_from_));
            bytes = 0;
        }
    }
    co_return {};
}

task<result<>> group_log::compact_if_due() {
    if (bytes_read_ < std::max(group_log_bytes_min, outdated_per_live_byte * bytes_live_)) {
        co_return {};
    }
    const std::int64_t begin = end_;
    const std::size_t bytes_before = bytes_read_;
    CO_TRY(co_await write(groups_));
    CO_TRY(co_await append({}, begin));
    bytes_live_ = bytes_read_ - bytes_before;
    bytes_read_ = 0;
    const auto outcomes = co_await kafka::delete_records_before(cluster_, {{log_, begin}});
    CO_TRY(outcomes.at(log_));
    co_return {};
}

}  // namespace ferry::checkpoint
