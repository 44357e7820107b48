#pragma once

#include <optional>
#include <vector>

#include "checkpoint/entry_chain.hpp"

// The offset map between two snapshots, and the search within it. There is no I/O here.
namespace ferry::checkpoint {

// By slot.
using copy_marks = std::vector<copy_mark>;

copy_marks marks_of(const lane_state& state);

// A search for the first record that lies at `offset` or later on one side.
struct run_search {
    // Runs from before the last rewind that went behind the offset are void, and are passed over.
    static run_search in(const partition_record& record, slot number, side given, std::int64_t offset);

    // Whether the record was not copied yet at these marks. Along the journal this turns false just once.
    [[nodiscard]] bool lies_after(const copy_marks& marks) const;
    [[nodiscard]] bool lies_after(const copy_mark& mark) const;

    slot partition = 0;
    side given{};
    std::int64_t offset = 0;
    stage earliest;
};

struct found_record {
    stage in;
    source_offset source;
    target_offset target;
    copy_mark before;  // The ends of the records that precede it.
};

class run_block {
public:
    run_block(std::int64_t begin, const lane_state& first);

    void add(const lane_state& before, const journal_entry& entry);
    void close(std::int64_t end, const lane_state& last);

    [[nodiscard]] std::int64_t begin() const { return begin_; }
    [[nodiscard]] std::int64_t end() const { return end_; }
    [[nodiscard]] const copy_marks& first() const { return first_; }
    [[nodiscard]] const copy_marks& last() const { return last_; }
    [[nodiscard]] std::optional<found_record> find(const run_search& search) const;

private:
    struct staged_run {
        stage in;
        copied_run run;
    };

    std::int64_t begin_;
    std::int64_t end_ = -1;
    copy_marks first_;
    copy_marks last_;
    std::vector<std::vector<staged_run>> runs_;  // By slot.
};

}  // namespace ferry::checkpoint
