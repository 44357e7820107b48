#include "broker/security/access/audit_log.hpp"

#include <gmock/gmock.h>

#include "base/async/combinators.hpp"
#include "tests/support/simulated_environment.hpp"

namespace ferry::broker {
namespace {

using testing::HasSubstr;

class audit : public testing::Test {
protected:
    audit() { world.disk.create_directories("/logs").value(); }

    std::string written(const std::string& path = "/logs/audit") {
        world.loop.run_for(100ms);
        const std::shared_ptr<file> opened = world.disk.open(path, open_mode::existing).value();
        return std::string{as_text(file_range{opened, 0, opened->size().value()}.load().value().view())};
    }

    test::simulated_environment world;
    audit_log trail{world.env, {true, "/logs/audit"}};
};

TEST_F(audit, a_flood_of_refusals_is_counted_and_hides_no_change) {
    for (std::size_t number = 0; number < audit_log::refusals_max + 7; ++number) {
        trail.record({.kind = audit_kind::denied, .detail = std::to_string(number)});
    }
    trail.record({.kind = audit_kind::changed, .detail = "deleted topic orders"});
    EXPECT_EQ(std::ranges::count(written(), '\n'), audit_log::refusals_max + 1);
    EXPECT_THAT(written(), HasSubstr("deleted topic orders"));

    world.loop.run_for(audit_log::period);
    EXPECT_THAT(written(), HasSubstr(R"("detail":"others, too many to list","count":7})"));
}

TEST_F(audit, a_clients_bytes_stay_inside_their_field) {
    trail.record({.kind = audit_kind::denied, .client_id = "\"}\n\xff"});
    EXPECT_THAT(written(), HasSubstr(R"("client_id":"\"}\n\ufffd",)"));
}

TEST_F(audit, it_goes_on_in_a_new_file_once_the_old_one_is_moved) {
    trail.record({.kind = audit_kind::changed, .detail = "first"});
    block_on(world.loop, trail.flush());
    world.disk.rename("/logs/audit", "/logs/audit.1").value();
    trail.record({.kind = audit_kind::changed, .detail = "second"});

    EXPECT_THAT(written(), testing::AllOf(HasSubstr("second"), testing::Not(HasSubstr("first"))));
    EXPECT_THAT(written("/logs/audit.1"), HasSubstr("first"));
}

}  // namespace
}  // namespace ferry::broker
