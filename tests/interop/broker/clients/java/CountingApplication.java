import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Materialized;

/** Counts equal values, through a repartition topic and a RocksDB store: BOOTSTRAP NAME STATE_FOLDER. */
public class CountingApplication {
    public static void main(String[] words) {
        String name = words[1];
        var topology = new StreamsBuilder();
        topology.<String, String>stream(name + "-in")
            .groupBy((key, value) -> value)
            .count(Materialized.as("counts"))
            .toStream()
            .mapValues(count -> Long.toString(count))
            .to(name + "-out");

        var settings = Map.of(
            "bootstrap.servers", words[0],
            "application.id", name,
            "state.dir", words[2],
            "processing.guarantee", "exactly_once_v2",
            "default.key.serde", Serdes.StringSerde.class,
            "default.value.serde", Serdes.StringSerde.class,
            // Every count is written, so that a lost or doubled step shows.
            "statestore.cache.max.bytes", 0,
            // A successor then need not wait for the session of a killed instance to end.
            "main.consumer.group.instance.id", "only");
        var application = new KafkaStreams(topology.build(), new StreamsConfig(settings));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> application.close(Duration.ofSeconds(5))));
        application.start();
    }
}
