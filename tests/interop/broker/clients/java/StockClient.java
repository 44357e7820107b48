import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** kafka-clients, as ../README.md describes. */
public class StockClient {
    static final Duration POLL = Duration.ofMillis(100);
    static final Map<String, String> ASSIGNORS = Map.of(
        "range", "RangeAssignor", "roundrobin", "RoundRobinAssignor", "cooperative-sticky", "CooperativeStickyAssignor");

    static String bootstrap;

    public static void main(String[] words) throws Exception {
        bootstrap = words[0];
        switch (words[1]) {
            case "produce" -> produce(words[2], Integer.parseInt(words[3]), words[4]);
            case "consume" -> consume(words[2], words[3], words[4]);
            case "transact" -> transact(words[2], words[3], words[4], Integer.parseInt(words[5]));
            default -> throw new IllegalArgumentException(words[1]);
        }
    }

    static KafkaProducer<String, String> producer(String key, String value) {
        return new KafkaProducer<>(
            Map.of("bootstrap.servers", bootstrap, key, value), new StringSerializer(), new StringSerializer());
    }

    static KafkaConsumer<String, String> subscriber(String topic, String group, String strategy) {
        var settings = new HashMap<String, Object>(Map.of(
            "bootstrap.servers", bootstrap,
            "group.id", group,
            "auto.offset.reset", "earliest",
            "enable.auto.commit", false,
            "isolation.level", "read_committed"));
        if (strategy.equals("kip-848")) {
            settings.put("group.protocol", "consumer");
        } else {
            settings.put("heartbeat.interval.ms", 200);
            settings.put("partition.assignment.strategy", "org.apache.kafka.clients.consumer." + ASSIGNORS.get(strategy));
        }
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        consumer.subscribe(List.of(topic));
        return consumer;
    }

    static void produce(String topic, int count, String codec) {
        try (var producer = producer("compression.type", codec)) {
            for (int number = 0; number < count; number++) {
                producer.send(new ProducerRecord<>(topic, number % 4, null, Integer.toString(number)));
            }
        }
    }

    static void consume(String topic, String group, String strategy) {
        var stopping = new AtomicBoolean();
        sun.misc.Signal.handle(new sun.misc.Signal("TERM"), signal -> stopping.set(true));
        try (var consumer = subscriber(topic, group, strategy)) {
            while (!stopping.get()) {
                var records = consumer.poll(POLL);
                records.forEach(record -> System.out.println("record " + record.value()));
                if (!records.isEmpty()) {
                    consumer.commitSync();
                }
            }
        }
    }

    static void transact(String input, String output, String group, int count) throws Exception {
        try (var producer = producer("transactional.id", group); var consumer = subscriber(input, group, "range")) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(output, "aborted")).get();
            producer.abortTransaction();

            producer.beginTransaction();
            for (int copied = 0; copied < count; ) {
                for (var record : consumer.poll(POLL)) {
                    producer.send(new ProducerRecord<>(output, record.value()));
                    copied++;
                }
            }
            var partition = new TopicPartition(input, 0);
            producer.sendOffsetsToTransaction(
                Map.of(partition, new OffsetAndMetadata(consumer.position(partition))), consumer.groupMetadata());
            producer.commitTransaction();
        }
    }
}
