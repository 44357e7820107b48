import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.*;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.mirror.*;

/** Prints how the real MirrorMaker 2 reads files, one flow a line. Arguments: topics, groups, files. */
public class ReadConfig {
    public static void main(String[] arguments) throws Exception {
        for (String file : Arrays.copyOfRange(arguments, 2, arguments.length)) {
            Map<String, String> keys = Utils.propsToStringMap(Utils.loadProps(file));
            keys.put("plugin.discovery", "service_load"); // Scanning the class path takes seconds.
            MirrorMakerConfig config = new MirrorMakerConfig(keys);
            for (SourceAndTarget pair : config.clusterPairs()) {
                Object copying = connectorConfig(config, pair, "MirrorSource");
                if ((Boolean) call(copying, "enabled")) {
                    Object checkpointing = connectorConfig(config, pair, "MirrorCheckpoint");
                    Map<String, Object> flow = describe(config.workerConfig(pair), copying, checkpointing);
                    flow.put("file", file);
                    flow.put("copies", copies(copying, arguments[0].split(",")));
                    GroupFilter filter = (GroupFilter) call(checkpointing, "groupFilter");
                    flow.put("groups", Arrays.stream(arguments[1].split(",")).filter(filter::shouldReplicateGroup).toList());
                    System.out.println(new ObjectMapper().writeValueAsString(flow));
                }
            }
        }
    }

    static Map<String, Object> describe(Map<String, String> worker, Object copying, Object checkpointing) throws Exception {
        Map<?, ?> consumer = (Map<?, ?>) call(copying, "sourceConsumerConfig", "reader");
        Map<String, Object> flow = new HashMap<>();
        flow.put("source", consumer.get("bootstrap.servers").toString().trim());
        flow.put("target", worker.get("producer.bootstrap.servers").trim());
        flow.put("login", login(consumer));
        flow.put("offsets_topic", worker.get("offset.storage.topic").trim());
        flow.put("worker_group", worker.get("group.id").trim());
        flow.put("checkpoints_topic", call(checkpointing, "checkpointsTopic"));
        flow.put("commits", !((java.time.Duration) call(checkpointing, "syncGroupOffsetsInterval")).isNegative());
        return flow;
    }

    static Object login(Map<?, ?> client) {
        if (!String.valueOf(client.get("security.protocol")).toUpperCase().startsWith("SASL")) {
            return null;
        }
        Password entry = new Password(client.get("sasl.jaas.config").toString().trim());
        return JaasContext.loadClientContext(Map.of("sasl.jaas.config", entry)).configurationEntries().get(0).getOptions();
    }

    static Map<String, String> copies(Object config, String[] topics) throws Exception {
        ReplicationPolicy policy = (ReplicationPolicy) call(config, "replicationPolicy");
        String source = (String) call(config, "sourceClusterAlias");
        MirrorSourceConnector connector = new MirrorSourceConnector();
        set(connector, "sourceAndTarget", new SourceAndTarget(source, (String) call(config, "targetClusterAlias")));
        set(connector, "replicationPolicy", policy);
        set(connector, "topicFilter", call(config, "topicFilter"));
        set(connector, "heartbeatsReplicationEnabled", true);
        Map<String, String> copies = new TreeMap<>();
        for (String topic : topics) {
            if ((Boolean) call(connector, "shouldReplicateTopic", topic)) {
                copies.put(topic, policy.formatRemoteTopic(source, topic));
            }
        }
        return copies;
    }

    static Object connectorConfig(MirrorMakerConfig config, SourceAndTarget pair, String kind) throws Exception {
        String stem = "org.apache.kafka.connect.mirror." + kind;
        Constructor<?> make = Class.forName(stem + "Config").getDeclaredConstructor(Map.class);
        make.setAccessible(true);
        return make.newInstance(config.connectorBaseConfig(pair, Class.forName(stem + "Connector")));
    }

    // What decides is private to its package.
    static Object call(Object owner, String name, Object... arguments) throws Exception {
        for (Class<?> type = owner.getClass(); ; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                boolean fits = method.getParameterCount() == arguments.length
                    && Arrays.stream(method.getParameterTypes()).allMatch(String.class::equals);
                if (method.getName().equals(name) && fits) {
                    method.setAccessible(true);
                    return method.invoke(owner, arguments);
                }
            }
        }
    }

    static void set(Object owner, String name, Object value) throws Exception {
        for (Field field : owner.getClass().getDeclaredFields()) {
            if (field.getName().equals(name)) {
                field.setAccessible(true);
                field.set(owner, value);
            }
        }
    }
}
