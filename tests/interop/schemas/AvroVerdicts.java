import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/** For each line of a file, a reader's and a writer's schema with a tab between them, prints a verdict. */
public class AvroVerdicts {
    public static void main(String[] arguments) throws Exception {
        for (String line : Files.readAllLines(Path.of(arguments[0]))) {
            String[] pair = line.split("\t");
            try {
                Schema reader = new Schema.Parser().parse(pair[0]);
                Schema writer = new Schema.Parser().parse(pair[1]);
                System.out.println(SchemaCompatibility.checkReaderWriterCompatibility(reader, writer).getType());
            } catch (RuntimeException refusal) {
                System.out.println("INVALID");
            }
        }
    }
}
