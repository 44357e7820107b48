import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.*;
import org.apache.kafka.common.utils.Utils;
import org.xerial.snappy.Snappy;

/** Shows what kafka-clients writes and reads. It answers each line of JSON with one line of JSON. */
public class JavaClient {
    static final int BATCH_HEADER_BYTES = 61;

    public static void main(String[] arguments) throws Exception {
        var json = new ObjectMapper();
        var input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null; ) {
            Object reply;
            try {
                reply = answer(json.readTree(line));
            } catch (Exception failure) {
                reply = Map.of("failure", failure + ", " + failure.getCause());
            }
            System.out.write(json.writeValueAsBytes(reply));
            System.out.println();
        }
    }

    static Object answer(JsonNode question) throws Exception {
        return switch (question.get("command").asText()) {
            case "errors" -> Arrays.stream(Errors.values())
                .map(error -> List.of(error.code(), error.name(), error.exception() instanceof RetriableException))
                .toList();
            case "message" -> message(question);
            case "write" -> hex(write(question));
            case "as_raw_snappy" -> hex(asRawSnappy(bytes(question.get("batch"))));
            case "read" -> read(bytes(question.get("batch")));
            case "marker" -> hex(marker(question.get("fields")));
            default -> throw new IllegalArgumentException(question.toString());
        };
    }

    static String message(JsonNode question) throws Exception {
        String type = question.get("type").asText();
        short version = question.get("version").shortValue();
        short key = question.get("key").shortValue();
        String name = "org.apache.kafka.common.message." + type;
        boolean hasSuffix = type.endsWith("Request") || type.endsWith("Response") || type.endsWith("Data");
        var converter = Class.forName(name + (hasSuffix ? "Data" : "") + "JsonConverter");
        var read = converter.getMethod("read", JsonNode.class, short.class);
        String body = encode((Message) read.invoke(null, question.get("value"), version), version);
        if (key < 0) {
            return body;
        }
        var api = ApiMessageType.fromApiKey(key);
        if (type.endsWith("Response")) {
            return encode(new ResponseHeaderData().setCorrelationId(7), api.responseHeaderVersion(version)) + body;
        }
        var header = new RequestHeaderData().setRequestApiKey(key).setRequestApiVersion(version);
        return encode(header.setCorrelationId(7).setClientId("java"), api.requestHeaderVersion(version)) + body;
    }

    static String encode(Message message, short version) {
        return hex(MessageUtil.toByteBufferAccessor(message, version).buffer());
    }

    static ByteBuffer write(JsonNode question) {
        long appendTime = question.get("append_time").asLong();
        var builder = MemoryRecords.builder(
            ByteBuffer.allocate(1 << 20),
            (byte) question.get("magic").asInt(),
            Compression.of(question.get("codec").asText()).build(),
            appendTime < 0 ? TimestampType.CREATE_TIME : TimestampType.LOG_APPEND_TIME,
            question.at("/records/0/offset").asLong(),
            appendTime);
        for (JsonNode record : question.get("records")) {
            var headers = new ArrayList<Header>();
            record.get("headers").forEach(pair -> headers.add(new RecordHeader(pair.get(0).asText(), bytes(pair.get(1)))));
            builder.appendWithOffset(
                record.get("offset").asLong(),
                record.get("timestamp").asLong(),
                bytes(record.get("key")),
                bytes(record.get("value")),
                headers.toArray(Header[]::new));
        }
        return builder.build().buffer();
    }

    /** An uncompressed batch as librdkafka would compress it: one block of snappy, with no frame. */
    static ByteBuffer asRawSnappy(byte[] plain) throws Exception {
        byte[] records = Snappy.compress(Arrays.copyOfRange(plain, BATCH_HEADER_BYTES, plain.length));
        var batch = ByteBuffer.allocate(BATCH_HEADER_BYTES + records.length);
        batch.put(plain, 0, BATCH_HEADER_BYTES).put(records).flip();
        batch.putInt(8, batch.limit() - 12).putShort(21, (short) 2);
        var crc = new CRC32C();
        crc.update(batch.array(), 21, batch.limit() - 21);
        return batch.putInt(17, (int) crc.getValue());
    }

    static Object read(byte[] bytes) {
        RecordBatch batch = MemoryRecords.readableRecords(ByteBuffer.wrap(bytes)).batches().iterator().next();
        batch.ensureValid();
        var records = new ArrayList<Object>();
        for (var record : batch) {
            var shown = new HashMap<String, Object>(Map.of("offset", record.offset(), "timestamp", record.timestamp()));
            shown.put("key", hex(record.key()));
            shown.put("value", hex(record.value()));
            shown.put("headers", Arrays.stream(record.headers())
                .map(header -> Arrays.asList(header.key(), hex(Utils.wrapNullable(header.value()))))
                .toList());
            records.add(shown);
        }
        return Map.of(
            "codec", batch.compressionType().toString(),
            "max_timestamp", batch.maxTimestamp(),
            "producer", List.of(batch.producerId(), batch.producerEpoch(), batch.baseSequence()),
            "transactional", batch.isTransactional(),
            "records", records);
    }

    static ByteBuffer marker(JsonNode fields) {
        var outcome = new EndTransactionMarker(
            ControlRecordType.fromTypeId(fields.get("type").shortValue()), fields.get("coordinator_epoch").asInt());
        return MemoryRecords.withEndTransactionMarker(
            fields.get("offset").asLong(),
            fields.get("timestamp").asLong(),
            fields.get("leader_epoch").asInt(),
            fields.get("producer_id").asLong(),
            fields.get("producer_epoch").shortValue(),
            outcome).buffer();
    }

    static byte[] bytes(JsonNode hex) {
        return hex.isNull() ? null : HexFormat.of().parseHex(hex.asText());
    }

    static String hex(ByteBuffer bytes) {
        return bytes == null ? null : HexFormat.of().formatHex(Utils.toArray(bytes));
    }
}
