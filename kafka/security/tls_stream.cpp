#include "kafka/security/tls_stream.hpp"

#include <openssl/err.h>

#include "base/invariant.hpp"
#include "kafka/security/tls_errors.hpp"
#include "kafka/security/tls_server_errors.hpp"

namespace ferry::kafka {

tls_stream::tls_stream(std::unique_ptr<stream> plain, tls_session session, std::string host)
    : plain_{std::move(plain)}, session_{std::move(session)}, host_{std::move(host)} {
    BIO* buffers = BIO_new(buffer_method());
    INVARIANT(buffers != nullptr, "out of memory");
    BIO_set_data(buffers, this);
    SSL_set_bio(session_.get(), buffers, buffers);
}

task<result<>> tls_stream::shake_hands() {
    for (bool answered = false;; answered = true) {
        ERR_clear_error();
        const int status = is_server() ? SSL_accept(session_.get()) : SSL_connect(session_.get());
        if (status == 1) {
            co_return co_await flush();
        }
        if (!needs_input(status)) {
            const error cause = take_failure();
            std::ignore = co_await flush();  // The alert, so that the peer's log has the reason too.
            co_return fail(cause);
        }
        CO_TRY(co_await flush());
        if (const result<> arrived = co_await receive(); !arrived) {
            if (is_server()) {
                co_return arrived;
            }
            // A plain Kafka listener takes the greeting for an oversized request, and hangs up.
            co_return fail(error_kind::unreachable, "{} during the TLS handshake. {}",
                           arrived.error().message,
                           answered ? "The broker may need a client certificate, or not trust this one"
                                    : "The peer is probably not speaking TLS on this port");
        }
    }
}

task<result<std::size_t>> tls_stream::read(byte_span into, std::size_t expected) {
    std::size_t filled = 0;
    ERR_clear_error();
    while (filled < into.size() && !read_failure_) {
        std::size_t count = 0;
        const int status = SSL_read_ex(session_.get(), into.data() + filled, into.size() - filled, &count);
        if (status == 1) {
            filled += count;
        } else if (!needs_input(status)) {
            read_failure_ = take_failure();
        } else if (filled > 0) {
            break;
        } else {
            CO_TRY(co_await receive(std::exchange(expected, 0)));
            ERR_clear_error();
        }
    }
    if (filled == 0 && read_failure_) {
        co_return fail(*read_failure_);
    }
    co_return filled;
}

task<result<>> tls_stream::write(std::span<const byte_view> pieces) {
    CO_TRY(co_await encrypt_pieces(pieces));
    CO_TRY(encrypt(as_bytes(gathered_)));
    gathered_.clear();
    co_return co_await flush();
}

// A part at a time, so that a large fetch neither sits in memory whole nor keeps the loop while it is read.
task<result<>> tls_stream::write_file(std::span<const byte_view> before, const file_range& range) {
    CO_TRY(co_await encrypt_pieces(before));
    const shared_bytes buffer = shared_bytes::allocate(std::min<std::uint64_t>(range.size, transfer_bytes));
    for (std::uint64_t done = 0; done < range.size; done += buffer.size()) {
        const byte_span part =
            buffer.writable().first(std::min<std::uint64_t>(range.size - done, buffer.size()));
        CO_TRY(range.source->read_exactly_at(range.position + done, part));
        const byte_view piece = part;
        CO_TRY(co_await encrypt_pieces({&piece, 1}));
    }
    co_return co_await write({});
}

// The last part may stay in the buffers.
task<result<>> tls_stream::encrypt_pieces(std::span<const byte_view> pieces) {
    for (byte_view piece : pieces) {
        while (!piece.empty()) {
            CO_TRY(encrypt_some(piece));
            if (outgoing_.size() >= transfer_bytes - record_bytes) {
                CO_TRY(co_await flush());
            }
        }
    }
    co_return {};
}

// Takes up to one record's worth off the front of `piece`. Whole records are encrypted from where they lie.
result<> tls_stream::encrypt_some(byte_view& piece) {
    const byte_view part = piece.first(std::min(piece.size(), record_bytes - gathered_.size()));
    piece = piece.subspan(part.size());
    if (part.size() == record_bytes) {
        return encrypt(part);
    }
    gathered_ += as_text(part);
    if (gathered_.size() == record_bytes) {
        TRY(encrypt(as_bytes(gathered_)));
        gathered_.clear();
    }
    return {};
}

result<> tls_stream::encrypt(byte_view bytes) {
    if (read_failure_) {
        return fail(*read_failure_);
    }
    ERR_clear_error();
    std::size_t count = 0;
    if (!bytes.empty() && SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count) != 1) {
        return fail(take_failure());
    }
    return {};
}

task<result<>> tls_stream::receive(std::size_t expected) {
    INVARIANT(received_.empty(), "OpenSSL asks for input only when it has taken all there was");
    const byte_span buffer = receive_buffer_.writable();
    // OpenSSL may already hold nearly one record of what is expected.
    const std::size_t on_the_way = std::min(expected - std::min(expected, record_bytes), buffer.size());
    auto arrival = on_the_way > record_bytes ? plain_->read_expected(buffer.first(on_the_way))
                                             : plain_->read_some(buffer);
    CO_TRY_ASSIGN(const std::size_t count, co_await arrival);
    received_ = receive_buffer_.view().first(count);
    co_return {};
}

task<result<>> tls_stream::flush() {
    if (outgoing_.empty()) {
        co_return {};
    }
    sending_.clear();
    std::swap(sending_, outgoing_);
    const byte_view piece = as_bytes(sending_);
    co_return co_await plain_->write({&piece, 1});
}

bool tls_stream::needs_input(int status) const {
    return SSL_get_error(session_.get(), status) == SSL_ERROR_WANT_READ;
}

error tls_stream::take_failure() const {
    return is_server() ? take_tls_server_failure(*session_) : take_tls_failure(*session_, host_);
}

const BIO_METHOD* tls_stream::buffer_method() {
    static const BIO_METHOD* const shared = [] {
        BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "ferry stream");
        INVARIANT(method != nullptr, "out of memory");
        BIO_meth_set_read_ex(method, give_received);
        BIO_meth_set_write_ex(method, take_outgoing);
        BIO_meth_set_ctrl(method,
                          [](BIO*, int command, long, void*) { return long{command == BIO_CTRL_FLUSH}; });
        return method;
    }();
    return shared;
}

int tls_stream::give_received(BIO* bio, char* into, std::size_t size, std::size_t* count) {
    byte_view& received = static_cast<tls_stream*>(BIO_get_data(bio))->received_;
    BIO_clear_retry_flags(bio);
    *count = as_text(received).copy(into, size);
    received = received.subspan(*count);
    if (*count == 0) {
        BIO_set_retry_read(bio);
        return 0;
    }
    return 1;
}

int tls_stream::take_outgoing(BIO* bio, const char* bytes, std::size_t size, std::size_t* count) {
    std::string& outgoing = static_cast<tls_stream*>(BIO_get_data(bio))->outgoing_;
    BIO_clear_retry_flags(bio);
    // Writes flush long before this. Only a peer that provokes replies without end gets here.
    if (outgoing.size() > 2 * transfer_bytes) {
        return 0;
    }
    outgoing.append(bytes, size);
    *count = size;
    return 1;
}

}  // namespace ferry::kafka
