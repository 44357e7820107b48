import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.mirror.RemoteClusterUtils;

/** Asks the real RemoteClusterUtils. Arguments: bootstrap, separator, source alias, group. */
public class RemoteOffsets {
    public static void main(String[] arguments) throws Exception {
        Map<String, Object> client = new HashMap<>();
        client.put("bootstrap.servers", arguments[0]);
        client.put("replication.policy.separator", arguments[1]);
        String source = arguments[2];

        System.out.println("hops " + RemoteClusterUtils.replicationHops(client, source));
        for (String cluster : RemoteClusterUtils.upstreamClusters(client)) {
            System.out.println("upstream " + cluster);
        }
        for (String topic : RemoteClusterUtils.checkpointTopics(client)) {
            System.out.println("checkpoints " + topic);
        }
        RemoteClusterUtils.translateOffsets(client, source, arguments[3], Duration.ofSeconds(60))
            .forEach((place, at) -> System.out.println("offset " + place + " " + at.offset() + " " + at.metadata()));
    }
}
