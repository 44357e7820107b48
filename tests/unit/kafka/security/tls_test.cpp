#include "kafka/security/tls.hpp"

#include <unistd.h>

#include "base/async/combinators.hpp"
#include "tests/support/result_matchers.hpp"
#include "tests/support/simulated_loop.hpp"
#include "tests/unit/kafka/security/tls_peer.hpp"

namespace ferry::test {
namespace {

using namespace kafka;

class tls : public testing::Test {
protected:
    void SetUp() override {
        std::filesystem::create_directories(folder);
        broker = make_identity(folder / "broker");
        settings.ca_file = broker.certificate;
    }

    void TearDown() override { std::filesystem::remove_all(folder); }

    result<> connect(const std::string& host = "broker.test", const std::string& trusted_clients = {}) {
        TRY_ASSIGN(const std::shared_ptr<tls_client> client, tls_client::create(settings));
        auto plain = std::make_unique<tls_echo>(broker, trusted_clients);
        server = plain->session();
        TRY_ASSIGN(connection, block_on(loop, client->secure(std::move(plain), host)));
        return {};
    }

    result<> send(const std::vector<byte_view>& pieces) { return block_on(loop, connection->write(pieces)); }

    result<std::string> receive(std::size_t size) {
        const shared_bytes bytes = shared_bytes::allocate(size);
        TRY(block_on(loop, connection->read_exactly(bytes.writable())));
        return std::string{as_text(bytes.view())};
    }

    // In TLS 1.3 a client hears only at its first read that its certificate was refused.
    result<std::string> greet_as(const pem_files& identity, const std::string& trusted_clients) {
        settings.certificate_file = identity.certificate;
        settings.key_file = identity.key;
        TRY(connect("broker.test", trusted_clients));
        TRY(send({as_bytes("hello")}));
        return receive(5);
    }

    std::filesystem::path folder = testing::TempDir() + "ferry-tls-" + std::to_string(getpid());
    simulated_loop loop;
    pem_files broker;
    tls_settings settings;
    SSL* server = nullptr;
    std::unique_ptr<stream> connection;
};

TEST_F(tls, carries_pieces_of_every_size_in_order) {
    std::vector<std::uint8_t> bytes(mib);
    seeded_random{1}.fill(bytes);
    std::vector<byte_view> pieces;
    byte_view rest = bytes;
    for (const std::size_t size : {0, 1, 16'383, 16'384, 5, 16'385, 600'000}) {
        pieces.push_back(rest.first(size));
        rest = rest.subspan(size);
    }
    pieces.push_back(rest);

    ASSERT_THAT(connect(), succeeds());
    ASSERT_THAT(send(pieces), succeeds());
    EXPECT_TRUE(receive(bytes.size()).value() == as_text(bytes));
}

TEST_F(tls, goes_on_after_a_key_update) {
    ASSERT_THAT(connect(), succeeds());
    ASSERT_EQ(SSL_key_update(server, SSL_KEY_UPDATE_REQUESTED), 1);
    for (const char* word : {"one", "two"}) {
        ASSERT_THAT(send({as_bytes(word)}), succeeds());
        EXPECT_EQ(receive(3).value(), word);
    }
}

TEST_F(tls, delivers_the_last_bytes_before_it_reports_the_close) {
    ASSERT_THAT(connect(), succeeds());
    ASSERT_THAT(send({as_bytes("last")}), succeeds());
    SSL_shutdown(server);

    EXPECT_EQ(receive(4).value(), "last");
    EXPECT_THAT(receive(1), fails_with(error_kind::unreachable, "closed the connection"));
}

TEST_F(tls, announces_a_name_but_not_an_address) {
    ASSERT_THAT(connect("broker.test."), succeeds());
    EXPECT_STREQ(SSL_get_servername(server, TLSEXT_NAMETYPE_host_name), "broker.test");
    ASSERT_THAT(connect("10.0.0.1"), succeeds());
    EXPECT_EQ(SSL_get_servername(server, TLSEXT_NAMETYPE_host_name), nullptr);
}

TEST_F(tls, refuses_a_certificate_for_another_host_unless_told_not_to_look) {
    EXPECT_THAT(connect("other.test"), fails_with(error_kind::denied, "not for the host other.test"));
    EXPECT_THAT(connect("10.0.0.2"), fails_with(error_kind::denied, "not for the host 10.0.0.2"));
    EXPECT_THAT(connect(""), fails_with(error_kind::denied, "host name"));
    EXPECT_THAT(connect(".test"), fails_with(error_kind::denied, "host name"));

    settings.verify_hostname = false;
    EXPECT_THAT(connect("other.test"), succeeds());
}

TEST_F(tls, refuses_an_unknown_issuer_even_without_the_host_check) {
    settings = {.ca_file = make_identity(folder / "other").certificate, .verify_hostname = false};
    EXPECT_THAT(connect(), fails_with(error_kind::denied, "Set tls.ca"));
}

TEST_F(tls, refuses_an_expired_certificate) {
    make_identity(folder / "broker", {.seconds_left = -60});
    EXPECT_THAT(connect(), fails_with(error_kind::denied, "has expired"));
}

TEST_F(tls, says_whether_a_client_certificate_is_missing_or_refused) {
    const pem_files trusted = make_identity(folder / "trusted");

    EXPECT_THAT(greet_as(trusted, trusted.certificate), succeeds());
    EXPECT_THAT(greet_as({}, trusted.certificate),
                fails_with(error_kind::denied, "needs a client certificate"));
    EXPECT_THAT(greet_as(make_identity(folder / "stranger"), trusted.certificate),
                fails_with(error_kind::denied, "refused the client certificate"));
}

TEST_F(tls, opens_an_encrypted_key_only_with_its_password) {
    const pem_files locked = make_identity(folder / "locked", {.key_password = "secret"});

    EXPECT_THAT(greet_as(locked, locked.certificate), fails_with(error_kind::invalid, "tls.key_password"));
    settings.key_password = "secret";
    EXPECT_THAT(greet_as(locked, locked.certificate), succeeds());
}

TEST_F(tls, names_the_file_that_is_wrong) {
    const pem_files other = make_identity(folder / "other");

    EXPECT_THAT(tls_client::create({.ca_file = folder / "absent.pem"}),
                fails_with(error_kind::invalid, "absent.pem: No such file"));
    EXPECT_THAT(tls_client::create({.certificate_file = broker.certificate}),
                fails_with(error_kind::invalid, "go together"));
    EXPECT_THAT(tls_client::create({.certificate_file = broker.certificate, .key_file = other.key}),
                fails_with(error_kind::invalid, "other.key does not belong"));
}

}  // namespace
}  // namespace ferry::test
