import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericContainer;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.springframework.cloud.stream.schema.registry.client.ConfluentSchemaRegistryClient;

/** Avro records in Confluent's framing, with ids from Spring's client of Confluent's REST API. */
final class FramedAvro {
    private static final int HEADER_SIZE = 5;

    private record Version(String subject, Schema schema) {}

    final ConfluentSchemaRegistryClient registry = new ConfluentSchemaRegistryClient();
    private final Map<Version, Integer> ids = new HashMap<>();
    private final Map<Integer, GenericDatumReader<GenericRecord>> readers = new HashMap<>();
    private BinaryDecoder decoder;

    FramedAvro(String url) {
        registry.setEndpoint(url);
    }

    byte[] write(String subject, GenericContainer value) {
        int id = ids.computeIfAbsent(new Version(subject, value.getSchema()), this::register);
        var message = new ByteArrayOutputStream();

        message.writeBytes(ByteBuffer.allocate(HEADER_SIZE).putInt(1, id).array());
        try {
            new GenericDatumWriter<GenericContainer>(value.getSchema())
                    .write(value, EncoderFactory.get().directBinaryEncoder(message, null));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return message.toByteArray();
    }

    GenericRecord read(byte[] message) {
        var reader = readers.computeIfAbsent(ByteBuffer.wrap(message).getInt(1), this::fetch);

        decoder = DecoderFactory.get().binaryDecoder(message, HEADER_SIZE, message.length - HEADER_SIZE, decoder);
        try {
            return reader.read(null, decoder);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private int register(Version version) {
        return registry.register(version.subject(), "avro", version.schema().toString()).getId();
    }

    private GenericDatumReader<GenericRecord> fetch(int id) {
        return new GenericDatumReader<>(new Schema.Parser().parse(registry.fetch(id)));
    }
}
