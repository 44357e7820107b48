#include "schemas/avro/avro_schema.hpp"

namespace ferry::schemas {
namespace {

std::string_view unqualified(std::string_view name) {
    return name.substr(name.rfind('.') + 1);
}

bool is_promotion(avro_kind from, avro_kind to) {
    using enum avro_kind;
    const bool widens = from >= int32 && from < to && to <= float64;
    return widens || (from == string && to == bytes) || (from == bytes && to == string);
}

// "Schema Resolution" in Avro's specification.
class avro_resolution {
public:
    result<> check(const avro_type& reader, const avro_type& writer, int depth) {
        TRY(effort_.spend(depth));
        // A pair that is met again inside itself counts as compatible there.
        const auto [known, is_new] = verdicts_.try_emplace({&reader, &writer});
        if (is_new) {
            known->second = judge(reader, writer, depth + 1);
        }
        return known->second;
    }

private:
    result<> judge(const avro_type& reader, const avro_type& writer, int depth) {
        if (writer.kind == avro_kind::choice) {
            for (const avro_type* branch : writer.inner) {
                TRY(check(reader, *branch, depth));
            }
            return {};
        }
        if (reader.kind == avro_kind::choice) {
            return judge_branches(reader, writer, depth);
        }
        if (is_promotion(writer.kind, reader.kind)) {
            return {};
        }
        const bool has_its_name =
            unqualified(reader.name) == unqualified(writer.name) || reader.aliases.contains(writer.name);
        if (reader.kind != writer.kind || !has_its_name) {
            return fail(error_kind::refused, "{} cannot be read as {}", writer.name, reader.name);
        }
        if (reader.size != writer.size) {
            return fail(error_kind::refused, "{} has {} bytes, not {}", writer.name, writer.size,
                        reader.size);
        }
        TRY(judge_symbols(reader, writer));
        TRY(judge_fields(reader, writer, depth));
        return reader.inner.empty() ? result<>{} : check(*reader.inner.front(), *writer.inner.front(), depth);
    }

    result<> judge_branches(const avro_type& reader, const avro_type& writer, int depth) {
        result<> reason = fail(error_kind::refused, "no branch of the reader's union takes {}", writer.name);
        for (const avro_type* branch : reader.inner) {
            result<> verdict = check(*branch, writer, depth);
            if (verdict || verdict.error().kind == error_kind::too_large) {
                return verdict;
            }
            reason = branch->name == writer.name ? verdict : reason;
        }
        return reason;
    }

    static result<> judge_symbols(const avro_type& reader, const avro_type& writer) {
        const std::set<std::string_view> known{reader.symbols.begin(), reader.symbols.end()};
        if (known.contains(text_at(reader.attributes, "default").value_or(""))) {
            return {};
        }
        for (const std::string& symbol : writer.symbols) {
            if (!known.contains(symbol)) {
                return fail(error_kind::refused, "the reader's {} lacks the symbol {}, and has no default",
                            reader.name, symbol);
            }
        }
        return {};
    }

    result<> judge_fields(const avro_type& reader, const avro_type& writer, int depth) {
        std::map<std::string_view, const avro_type*> written;
        for (const avro_field& field : writer.fields) {
            TRY(effort_.spend(depth));
            written[field.name] = field.type;
        }
        for (const avro_field& field : reader.fields) {
            TRY(effort_.spend(depth));
            auto found = written.find(field.name);
            for (const json& alias : member(field.attributes, "aliases")) {
                found = found == written.end() && alias.is_string() ? written.find(alias.get<std::string>())
                                                                    : found;
            }
            if (found == written.end() && !field.attributes.contains("default")) {
                return fail(error_kind::refused, "the reader's field {} is not written, and has no default",
                            field.name);
            }
            if (const result<> verdict =
                    found == written.end() ? result<>{} : check(*field.type, *found->second, depth);
                !verdict) {
                return fail(verdict.error().within(field.name));
            }
        }
        return {};
    }

    effort effort_;
    std::map<std::pair<const avro_type*, const avro_type*>, result<>> verdicts_;
};

}  // namespace

result<> avro_schema::check_reads_its_kind(const schema& writer) const {
    return avro_resolution{}.check(*root_, *static_cast<const avro_schema&>(writer).root_, 0);
}

}  // namespace ferry::schemas
