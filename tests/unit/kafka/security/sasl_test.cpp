#include "kafka/security/sasl.hpp"

#include <algorithm>

#include "kafka/security/scram.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::test {
namespace {

using namespace kafka;
using namespace std::string_literals;

class zero_random final : public random_source {
public:
    void fill(byte_span bytes) override { std::ranges::fill(bytes, 0); }
};

// The expected proofs and signatures were worked out from RFC 5802 with Python's hashlib.
class scram : public testing::Test {
protected:
    std::unique_ptr<sasl_exchange> begin(sasl_mechanism mechanism = sasl_mechanism::scram_sha_256) {
        return begin_scram({mechanism, "a,b="}, "pencil", random);
    }

    zero_random random;
    std::string nonce = std::string(20, 'A');
    std::string salted = "r=" + nonce + "server,s=c2FsdCBvZiB0aGUgdXNlcg==";
    std::string challenge = salted + ",i=4096";
    std::string proof_prefix = "c=biws,r=" + nonce + "server,p=";
};

TEST(sasl_plain, sends_name_and_password_once) {
    const auto exchange = begin_plain("ann", "secret");

    EXPECT_EQ(exchange->first_message(), "\0ann\0secret"s);
    EXPECT_EQ(exchange->answer("").value(), std::nullopt);
}

TEST_F(scram, escapes_the_user_name) {
    EXPECT_EQ(begin()->first_message(), "n,,n=a=2Cb=3D,r=" + nonce);
}

TEST_F(scram, proves_the_password_with_sha_256) {
    const auto exchange = begin();

    EXPECT_EQ(exchange->answer(challenge).value(),
              proof_prefix + "WJV97NiaecEVtCTMV1IyhpIL6xZlU53cbLDVXb/IG9k=");
    EXPECT_EQ(exchange->answer("v=djkNpeDH5gwgDqTkqcAg8pe30Nm8ZuxIbF4hmyOZc4c=").value(), std::nullopt);
}

TEST_F(scram, proves_the_password_with_sha_512) {
    const auto exchange = begin(sasl_mechanism::scram_sha_512);
    const std::string proof =
        "aH8Vp7tku5hG5DQwMQKG99bbPm72VfRCv+Cos0a55cawgcmtxwz7homr6ohwEQnMRk4KRikV9Qxj2+GKesTg2g==";
    const std::string signature =
        "f+MRfh85fG5sGFI7SrQBAImNjQTjlmVZy5kg6ualpKNXUrjxbtpJFTGmYfxZicrZ1oo+sybS4jcQWJ0//JN/Dw==";

    EXPECT_EQ(exchange->answer(challenge).value(), proof_prefix + proof);
    EXPECT_EQ(exchange->answer("v=" + signature).value(), std::nullopt);
}

TEST_F(scram, refuses_a_broker_that_does_not_know_the_password) {
    for (const char* last : {"v=AjkNpeDH5gwgDqTkqcAg8pe30Nm8ZuxIbF4hmyOZc4c=", "v=djkN", "v=", ""}) {
        const auto exchange = begin();
        ASSERT_THAT(exchange->answer(challenge), succeeds());

        EXPECT_THAT(exchange->answer(last), fails_with(error_kind::denied, "signature is wrong")) << last;
    }
}

TEST_F(scram, refuses_a_challenge_that_would_weaken_or_stall_it) {
    EXPECT_THAT(begin()->answer(salted + ",i=4095"), fails_with(error_kind::denied, "4095 SCRAM iterations"));
    EXPECT_THAT(begin()->answer(salted + ",i=9999999999"), fails_with(error_kind::denied, "iterations"));
    EXPECT_THAT(begin()->answer("r=other,s=c2FsdA==,i=4096"), fails_with(error_kind::denied, "nonce"));
    EXPECT_THAT(begin()->answer("r=" + nonce + ",s=c2FsdA==,i=4096"),
                fails_with(error_kind::denied, "nonce"));
    EXPECT_THAT(begin()->answer(std::string(5000, 'r')), fails_with(error_kind::too_large, "5000 bytes"));
}

TEST_F(scram, refuses_a_challenge_that_does_not_parse) {
    for (const std::string& bad : {""s, salted, salted + ",i=4096x", "r=" + nonce + "x,s=?,i=4096"}) {
        EXPECT_THAT(begin()->answer(bad), fails_with(error_kind::malformed, "does not parse")) << bad;
    }
}

TEST_F(scram, passes_on_the_reason_that_the_broker_gives) {
    EXPECT_THAT(begin()->answer("e=invalid-proof"), fails_with(error_kind::denied, "invalid-proof"));
}

}  // namespace
}  // namespace ferry::test
