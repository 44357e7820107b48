import java.io.FileReader;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * For each file of client properties: writes numbers to `topic` for `seconds`, reads them back in a group, and
 * prints the topic and what came of it.
 */
public class SecuredClient {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            var settings = new Properties();
            settings.load(new FileReader(file));
            String topic = (String) settings.remove("topic");
            long millis = 1000 * Long.parseLong((String) settings.remove("seconds"));
            try {
                int written = write(settings, topic, millis);
                read(settings, topic, written);
                System.out.println(topic + " copied");
            } catch (Exception failure) {
                Throwable cause = failure;
                while (!cause.getClass().getName().contains("Auth") && cause.getCause() != null) {
                    cause = cause.getCause();
                }
                System.out.println(topic + " " + cause.getClass().getSimpleName());
            }
        }
    }

    static int write(Properties settings, String topic, long millis) throws Exception {
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            int count = 0;
            long end = System.currentTimeMillis() + millis;
            do {
                producer.send(new ProducerRecord<>(topic, String.valueOf(count++))).get();
                Thread.sleep(10);
            } while (System.currentTimeMillis() < end);
            return count;
        }
    }

    static void read(Properties settings, String topic, int count) {
        settings.put("group.id", topic);
        settings.put("auto.offset.reset", "earliest");
        settings.put("fetch.max.wait.ms", "50");
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(topic));
            for (int next = 0; next < count; ) {
                for (var record : consumer.poll(Duration.ofMillis(100))) {
                    if (!record.value().equals(String.valueOf(next++))) {
                        throw new IllegalStateException("a record is missing or doubled");
                    }
                }
            }
        }
    }
}
