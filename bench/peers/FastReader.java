import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/**
 * Reads a line of JSON, {schema, payloads in hex}. For each line after that, decodes every payload
 * with Avro Java's fast reader and prints the seconds that it took. The decoder and the record are
 * reused. Strings stay unchecked bytes, and logical types are not converted.
 */
public final class FastReader {
    private FastReader() {}

    public static void main(String[] arguments) throws IOException {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        JsonNode job = new ObjectMapper().readTree(input.readLine());
        Schema schema = new Schema.Parser().parse(job.get("schema").asText());
        var reader = new GenericDatumReader<GenericRecord>(
                schema, schema, new GenericData().setFastReaderEnabled(true));
        List<byte[]> payloads = new ArrayList<>();
        job.get("payloads").forEach(digits -> payloads.add(HexFormat.of().parseHex(digits.asText())));

        BinaryDecoder decoder = null;
        GenericRecord event = null;
        while (input.readLine() != null) {
            long start = System.nanoTime();
            for (byte[] payload : payloads) {
                decoder = DecoderFactory.get().binaryDecoder(payload, decoder);
                event = reader.read(event, decoder);
            }
            System.out.println((System.nanoTime() - start) / 1e9);
        }
    }
}
