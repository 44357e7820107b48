#include "checkpoint/notice_board.hpp"

#include "checkpoint/control_log.hpp"
#include "checkpoint/entry_chain.hpp"
#include "checkpoint/record_codec.hpp"

namespace ferry::checkpoint {
namespace {

// What was posted during a longer break is too old to be worth reading.
constexpr duration reading_break_max = 5s;

}  // namespace

notice_board::notice_board(kafka::cluster& target, std::string journal_topic)
    : target_{target},
      board_{std::move(journal_topic), board_partition},
      author_{target.env().random.next()} {}

task<result<>> notice_board::post(std::string content) {
    if (content.size() > posting_bytes_max) {
        co_return fail(error_kind::too_large, "the report has over {} bytes", posting_bytes_max);
    }
    stored::Posting part;
    part.set_author(author_);
    part.set_count(static_cast<std::uint32_t>(content.size() / entry_part_bytes_max + 1));
    for (std::uint32_t index = 0; index < part.count(); ++index) {
        part.set_index(index);
        part.set_content(content.substr(index * entry_part_bytes_max, entry_part_bytes_max));
        CO_TRY(co_await kafka::append_batch(target_, board_, to_batch(part, target_.env().loop.wall_now())));
    }
    co_return {};
}

task<result<std::vector<posting>>> notice_board::read() {
    const instant began = target_.env().loop.now();
    std::vector<posting> postings;
    bool has_more = last_read_ && began - *last_read_ <= reading_break_max;
    if (!has_more) {
        CO_TRY_ASSIGN(next_offset_, co_await kafka::list_offset(target_, board_, kafka::latest_offset,
                                                                kafka::isolation::read_committed));
    }
    while (has_more) {
        CO_TRY_ASSIGN(const auto page, co_await kafka::read_page(target_, board_, next_offset_));
        CO_TRY_ASSIGN(const auto records, records_of(page, next_offset_));
        for (const stored_record& record : records) {
            if (std::optional<posting> whole = take_part(record.message)) {
                postings.push_back(*std::move(whole));
            }
        }
        has_more = page.next_offset > next_offset_ && page.next_offset < page.last_stable_offset;
        next_offset_ = page.next_offset;
    }
    last_read_ = began;
    co_return postings;
}

std::optional<posting> notice_board::take_part(const std::string& message) {
    stored::Posting part;
    if (!part.ParseFromString(message) || part.author() == author_) {
        return std::nullopt;
    }
    if (unfinished_.size() >= unfinished_postings_max) {
        unfinished_.clear();
    }
    unfinished& current = unfinished_[part.author()];
    if (part.index() == 0) {
        current = {.so_far = {.written_after = *last_read_}};
    }
    current.so_far.content += part.content();
    const bool is_sound =
        part.index() == current.parts++ && current.so_far.content.size() <= posting_bytes_max;
    if (is_sound && current.parts < part.count()) {
        return std::nullopt;
    }
    const auto ended = unfinished_.extract(part.author());
    return is_sound ? std::optional{std::move(ended.mapped().so_far)} : std::nullopt;
}

task<result<>> notice_board::trim() {
    const std::int64_t before = std::exchange(trim_before_, next_offset_);
    if (before > 0) {
        CO_TRY((co_await kafka::delete_records_before(target_, {{board_, before}})).at(board_));
    }
    co_return {};
}

}  // namespace ferry::checkpoint
