#include <thread>

#include <gmock/gmock.h>

#include "base/async/combinators.hpp"
#include "base/async/cross_thread.hpp"
#include "base/system/system_environment.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::test {
namespace {

class real_system : public testing::Test {
protected:
    static task<> send_all(stream& to, std::vector<byte_view> pieces) {
        EXPECT_THAT(co_await to.write(pieces), succeeds());
    }

    static task<> send_soon(event_loop& loop, stream& to, std::string_view text) {
        co_await loop.sleep_for(5ms);
        co_await send_all(to, {as_bytes(text)});
    }

    system_environment system;
    environment& env = system.env();
};

TEST_F(real_system, a_write_of_many_pieces_larger_than_the_socket_buffer_arrives_whole) {
    auto server = env.net.listen({"localhost", 0}).value();
    auto client = block_on(env.loop, env.net.connect(server->local())).value();
    auto accepted = block_on(env.loop, server->accept()).value();
    const shared_bytes sent = shared_bytes::allocate(200 * 100'003);
    env.random.fill(sent.writable());
    std::vector<byte_view> pieces{byte_view{}};
    for (std::size_t from = 0; from < sent.size(); from += 100'003) {
        pieces.push_back(sent.view().subspan(from, 100'003));
    }

    task_group writing{env.loop};
    writing.spawn(send_all(*client, pieces));
    const shared_bytes received = shared_bytes::allocate(sent.size());
    ASSERT_THAT(block_on(env.loop, accepted->read_exactly(received.writable())), succeeds());
    EXPECT_TRUE(received == sent);

    writing.cancel();
    client.reset();
    EXPECT_THAT(block_on(env.loop, accepted->read_some(received.writable())),
                fails_with(error_kind::unreachable, "closed"));
}

TEST_F(real_system, a_read_that_expects_much_still_ends_on_little_and_leaves_the_next_one_alert) {
    auto server = env.net.listen({"localhost", 0}).value();
    auto client = block_on(env.loop, env.net.connect(server->local())).value();
    auto accepted = block_on(env.loop, server->accept()).value();
    const shared_bytes buffer = shared_bytes::allocate(mib);

    for (const auto read : {&stream::read_expected, &stream::read_some}) {
        task_group writing{env.loop};
        writing.spawn(send_soon(env.loop, *client, "few"));
        EXPECT_EQ(block_on(env.loop, ((*accepted).*read)(buffer.writable())).value(), 3);
    }
}

TEST_F(real_system, a_busy_port_is_named) {
    auto first = env.net.listen({"127.0.0.1", 0}).value();
    EXPECT_THAT(env.net.listen(first->local()), fails_with(error_kind::in_use, first->local().text()));
}

TEST_F(real_system, a_worker_runs_calls_on_its_own_thread) {
    const auto other = env.workers.start_worker("test");
    const auto thread = block_on(env.loop, call_on(env.loop, other->env().loop, std::this_thread::get_id));
    EXPECT_NE(thread, std::this_thread::get_id());
}

TEST_F(real_system, a_file_keeps_what_was_written_and_has_one_lock_holder) {
    const std::string path = fmt::format("{}/ferry-{}", testing::TempDir(), env.random.next());
    EXPECT_THAT(env.files.open(path, open_mode::existing), fails_with(error_kind::not_found, path));
    const auto first = env.files.open(path, open_mode::create_empty).value();
    const auto second = env.files.open(path, open_mode::existing).value();

    ASSERT_THAT(first->write_at(0, std::array{as_bytes("ab"), as_bytes("cde")}), succeeds());
    std::array<std::uint8_t, 8> read{};
    EXPECT_EQ(second->read_at(1, read).value(), 4U);
    EXPECT_EQ(as_text(read).substr(0, 4), "bcde");
    EXPECT_THAT(first->lock(), succeeds());
    EXPECT_THAT(second->lock(), fails_with(error_kind::in_use, path));
    EXPECT_THAT(env.files.remove(path), succeeds());
}

}  // namespace
}  // namespace ferry::test
