#pragma once

#include <memory>
#include <optional>
#include <string>

#include <openssl/ssl.h>

#include "base/io/network.hpp"

namespace ferry::kafka {

using tls_session = std::unique_ptr<SSL, decltype(&SSL_free)>;

// TLS over any stream. OpenSSL reads from and writes to the two buffers here, and never waits; only the
// coroutines touch the stream below. Use tls_client or tls_server to get one.
class tls_stream final : public stream {
public:
    // `host` is the name that a client expects. A server has none.
    tls_stream(std::unique_ptr<stream> plain, tls_session session, std::string host);

    task<result<>> shake_hands();

    task<result<std::size_t>> read_some(byte_span into) override { return read(into, 0); }
    task<result<std::size_t>> read_expected(byte_span into) override { return read(into, into.size()); }
    task<result<>> write(std::span<const byte_view> pieces) override;
    task<result<>> write_file(std::span<const byte_view> before, const file_range& range) override;
    [[nodiscard]] address peer() const override { return plain_->peer(); }

private:
    // The size of one system call, and so the most that either direction buffers.
    static constexpr std::size_t transfer_bytes = 256 * kib;
    static constexpr std::size_t record_bytes = SSL3_RT_MAX_PLAIN_LENGTH;

    static const BIO_METHOD* buffer_method();
    static int give_received(BIO* bio, char* into, std::size_t size, std::size_t* count);
    static int take_outgoing(BIO* bio, const char* bytes, std::size_t size, std::size_t* count);

    task<result<std::size_t>> read(byte_span into, std::size_t expected);
    task<result<>> receive(std::size_t expected = 0);
    task<result<>> encrypt_pieces(std::span<const byte_view> pieces);
    task<result<>> flush();
    result<> encrypt_some(byte_view& piece);
    result<> encrypt(byte_view bytes);
    [[nodiscard]] bool needs_input(int status) const;
    [[nodiscard]] bool is_server() const { return SSL_is_server(session_.get()) == 1; }
    [[nodiscard]] error take_failure() const;

    std::unique_ptr<stream> plain_;
    tls_session session_;
    std::string host_;
    std::optional<error> read_failure_;  // Reported once the bytes before it have been delivered.

    shared_bytes receive_buffer_ = shared_bytes::allocate(transfer_bytes);
    byte_view received_;    // The part of receive_buffer_ that OpenSSL has not taken yet.
    std::string gathered_;  // Small pieces, which share a TLS record.
    // A read can make OpenSSL write, to answer a key update. So it never writes into what is being sent.
    std::string outgoing_;
    std::string sending_;
};

}  // namespace ferry::kafka
