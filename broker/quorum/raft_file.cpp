#include "broker/quorum/raft_file.hpp"

#include <fmt/ranges.h>

#include "base/invariant.hpp"
#include "broker/log/small_files.hpp"
#include "broker/metadata/field_codec.hpp"
#include "kafka/records/crc32c.hpp"

namespace ferry::broker {
namespace {

constexpr std::size_t frame_head_bytes = 8;

struct file_heading {
    std::int32_t format = 0;
    node_list voters;

    static auto fields(auto& self) { return std::tie(self.format, self.voters); }
};

std::string framed(const shared_bytes& content) {
    std::array<std::uint8_t, frame_head_bytes> head{};
    store_big_endian(head.data(), static_cast<std::uint32_t>(content.size()));
    store_big_endian(head.data() + 4, kafka::crc32c(content.view()));
    return std::string{as_text(head)}.append(as_text(content.view()));
}

// The content of the frame at the front, if that is whole and sound.
std::optional<shared_bytes> first_frame(const shared_bytes& bytes) {
    if (bytes.size() < frame_head_bytes) {
        return std::nullopt;
    }
    const auto size = load_big_endian<std::uint32_t>(bytes.view().data());
    if (size == 0 || size > bytes.size() - frame_head_bytes) {
        return std::nullopt;
    }
    shared_bytes content = bytes.slice(frame_head_bytes, size);
    const bool is_sound =
        kafka::crc32c(content.view()) == load_big_endian<std::uint32_t>(bytes.view().data() + 4);
    return is_sound ? std::optional{std::move(content)} : std::nullopt;
}

// Each frame is synced before the next is written, so a crash leaves no sound one behind a bad one.
bool has_sound_frame(const shared_bytes& bytes) {
    for (std::size_t position = 0; position < bytes.size(); ++position) {
        if (first_frame(bytes.slice(position))) {
            return true;
        }
    }
    return false;
}

result<> merge(raft_record& whole, raft_record next) {
    const std::int64_t kept = next.first_index - whole.first_index;
    if (next.snapshot) {
        whole = std::move(next);
    } else if (whole.snapshot && kept >= 0 && kept <= std::ssize(whole.entries)) {
        whole.term = next.term;
        whole.voted_for = next.voted_for;
        whole.entries.resize(kept);
        std::ranges::move(next.entries, std::back_inserter(whole.entries));
    } else {
        return fail(error_kind::malformed, "a record does not follow from those before");
    }
    return {};
}

}  // namespace

result<> raft_file::check_heading(shared_bytes frame) const {
    TRY_ASSIGN(const auto format, decode_fields<std::int32_t>(frame));
    if (format > format_version) {
        return fail(error_kind::unsupported,
                    "{} has format {}, and this ferry reads up to format {}. Use a newer ferry.", path(),
                    format, format_version);
    }
    TRY_ASSIGN(const auto heading, decode_fields<file_heading>(std::move(frame)));
    if (heading.voters != voters_) {
        return fail(
            error_kind::invalid,
            "{} belongs to a cluster whose voters are the nodes {}. Their ids cannot change: give --voters "
            "those again.",
            path(), fmt::join(heading.voters, ", "));
    }
    return {};
}

result<raft_record> raft_file::load() const {
    TRY_ASSIGN(const std::optional<std::string> text, read_small_file(files_, path()));
    if (!text) {
        return raft_record{};
    }
    raft_record whole;
    shared_bytes rest = shared_bytes::copy_of(*text);
    for (bool is_first = true; const auto frame = first_frame(rest); is_first = false) {
        if (is_first) {
            TRY(check_heading(*frame));
        } else {
            TRY_ASSIGN(raft_record next, decode_fields<raft_record>(*frame));
            TRY(merge(whole, std::move(next)));
        }
        rest = rest.slice(frame_head_bytes + frame->size());
    }
    if (!whole.snapshot || has_sound_frame(rest)) {
        return fail(
            error_kind::malformed,
            "{} is damaged at byte {}. If a majority of the other voters is running, remove it, and this "
            "node copies it from them.",
            path(), text->size() - rest.size());
    }
    return whole;
}

result<> raft_file::store(const raft_record& record) {
    std::string bytes = framed(encode_fields(record));
    if (record.snapshot) {
        open_.reset();
        bytes.insert(0, framed(encode_fields(file_heading{format_version, voters_})));
        TRY(files_.create_directories(directory_));
        TRY(files_.sync_directory(directory_.substr(0, directory_.rfind('/'))));
        TRY(replace_small_file(files_, path(), bytes));
        TRY(files_.sync_directory(directory_));
        TRY_ASSIGN(open_, files_.open(path(), open_mode::existing));
        size_ = bytes.size();
        return {};
    }
    INVARIANT(open_ != nullptr, "a file begins with a snapshot");
    TRY(open_->write_at(size_, std::array{as_bytes(bytes)}));
    TRY(open_->sync());
    size_ += bytes.size();
    return {};
}

}  // namespace ferry::broker
